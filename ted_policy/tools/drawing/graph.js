"use strict";

// Draws `data`, from graph_data() in page.py, inside `root`, which needs a height. Each task is a
// tree of turns. A reply that several turns reach goes on below the first, and the others join it.
// Returns { show(arrowNumber), showMark(markNumber), focus() }.
function drawGraph(root, { arrows, marks, weights, unit }) {
  const LEVELS = ["error", "warning", "note"];
  const MESSAGES_SHOWN = 4;
  const PAGE_ROWS = 10;

  // Strings become text nodes, never markup.
  function make(tag, className, ...children) {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children.flat().filter(Boolean));
    return node;
  }
  function having(node, attributes) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }
  function button(text, onclick) {
    return Object.assign(make("button", "", text), { onclick });
  }
  function groups(items, keyOf) {
    const found = new Map();
    for (const item of items) found.get(keyOf(item))?.push(item) ?? found.set(keyOf(item), [item]);
    return found;
  }

  const turns = arrows.map((arrow, number) => ({ ...arrow, number, marks: [], children: [] }));
  const entries = marks.map((mark) => ({ ...mark }));
  for (const mark of entries) for (const number of mark.arrows) turns[number].marks.push(mark);
  const weightOf = (turn) => weights?.[turn.number] ?? 0;
  const heaviest = turns.reduce((most, turn) => Math.max(most, weightOf(turn)), 0) || 1;
  const spoken = (turn) => turn.messages.join(", ") || "no message";
  const inWords = (turn) => `${spoken(turn)} → ${turn.reply.join(", ") || "no reply"}`;
  let selected, current;

  // Breadth first, so that a reply goes on where it is nearest to its request.
  function grow(ofTask) {
    const bySource = groups(ofTask, (turn) => JSON.stringify(turn.source));
    const first = new Map();
    const queue = [...bySource.get("null")];
    for (const turn of queue) {
      const key = JSON.stringify(turn.reply);
      if (!first.has(key)) {
        first.set(key, turn);
        turn.children = bySource.get(key) ?? [];
        for (const child of turn.children) queue.push(Object.assign(child, { parent: turn }));
      } else if (bySource.has(key)) turn.joins = first.get(key);
    }
    return bySource.get("null");
  }

  function drawTurn(turn) {
    const more = turn.messages.length - MESSAGES_SHOWN;
    const row = make(
      "div", turn.source ? "turn" : "turn request",
      turn.messages.length > 0 && [
        make(
          "span", "said",
          turn.messages.slice(0, MESSAGES_SHOWN).map((message) => make("span", "message", message)),
          more > 0 && make("span", "tag", `+${more}`),
        ),
        make("span", "faint", "→"),
      ],
      make(
        "span", "reply",
        turn.reply.map((action, at) =>
          having(make("span", `action ${turn.kinds[at]}`, action), { title: turn.texts[at] })),
        turn.conditions.map((condition) => make("span", "tag", `if ${condition}`)),
        !turn.reply.length && make("span", "tag", "no reply"),
        turn.isRule && make("span", "tag", "rule"),
        turn.joins && make("span", "tag", "↪ joins"),
        [...groups(turn.marks, (mark) => mark.group)].map(([group, [mark]]) =>
          make("span", `badge ${mark.level}`, group)),
      ),
    );
    if (weights) {
      const bar = row.appendChild(make("span", "weight", String(weightOf(turn))));
      bar.style.setProperty("--weight", weightOf(turn) / heaviest);
    }
    turn.row = having(row, { role: "option", tabindex: -1, "aria-selected": false });
    row.onclick = () => select(turn, true);
    row.ondblclick = () => turn.joins && select(turn.joins, true);
    order.push(turn);
    return row;
  }

  // A run of single answers stays in one column. Only a choice is indented.
  function drawBranch(turn) {
    const branch = make("div", "", drawTurn(turn));
    while (turn.children.length === 1) {
      [turn] = turn.children;
      branch.append(make("div", "next", drawTurn(turn)));
    }
    if (turn.children.length) branch.append(make("div", "fork", turn.children.map(drawBranch)));
    return branch;
  }

  const order = [];
  const size = (ofTask) => (weights ? ofTask.reduce((sum, t) => sum + weightOf(t), 0) : ofTask.length);
  const tasks = [...groups(turns, (turn) => turn.task)]
    .sort(([a, ofA], [b, ofB]) => size(ofB) - size(ofA) || a.localeCompare(b))
    .map(([name, ofTask]) => {
      const node = make("div", "task", grow(ofTask).map(drawBranch));
      const words = ofTask.flatMap((t) => [...t.messages, ...t.reply, ...t.texts, ...t.sources.map((s) => s.name)]);
      for (const turn of ofTask) turn.section = node;
      return { node: having(node, { role: "group", "aria-label": name }), words: words.join("\n").toLowerCase() };
    });

  const search = having(make("input", ""), {
    type: "search", placeholder: "Intent, action or story", "aria-label": "Search the tasks",
  });
  const count = make("span", "tag");
  const legend = [["message", "user"], ["action", "response"], ["action question", "question"],
    ["action custom", "custom action"], ["action form", "form"]];
  const tools = make("div", "tools", search, count, legend.map(([kind, text]) => make("span", kind, text)));
  const list = having(make("div", "", tasks.map((task) => task.node)), { role: "listbox", "aria-label": "Turns" });
  const details = having(make("section", "details"), { tabindex: 0, "aria-label": "Details", "aria-live": "polite" });
  const byGroup = [...groups(entries, (mark) => mark.group)]
    .sort(([, [a]], [, [b]]) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
  const listed = byGroup.flatMap(([, ofGroup]) => ofGroup);
  const side = having(make("nav", "marks", byGroup.map(([group, ofGroup]) => {
    const buttons = ofGroup.map((mark) => (mark.button = button(mark.title, () => showMark(mark))));
    const fold = make("details", ofGroup[0].level, make("summary", "", `${group} (${ofGroup.length})`), buttons);
    return Object.assign(fold, { open: ofGroup[0].level === "error" || byGroup.length === 1 });
  }), !entries.length && make("p", "faint", "Nothing to report.")), { "aria-label": "Marks" });
  root.classList.add("graph");
  root.replaceChildren(side, make("section", "canvas", tools, list), details);

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    for (const task of tasks) task.node.hidden = !task.words.includes(wanted);
    count.textContent = `${tasks.filter((task) => !task.node.hidden).length} of ${tasks.length} tasks`;
  }

  const link = (turn) => button(inWords(turn), () => select(turn, true));
  const part = (heading, nodes) => (nodes.length ? [make("h3", "", heading), ...nodes] : []);

  function card(mark) {
    const others = mark.arrows.map((number) => turns[number]).filter((turn) => turn !== selected);
    return make(
      "div", `card ${mark.level}`, make("h2", "", `${mark.level}: ${mark.group}`),
      mark.text.map((text) => make("p", "", text)), part("Also at", others.slice(0, 12).map(link)),
    );
  }

  function select(turn, takesFocus, mark) {
    if (turn.section.hidden) {
      search.value = "";
      filter();
    }
    if (selected) having(selected.row, { "aria-selected": false, tabindex: -1 });
    selected = turn;
    having(turn.row, { "aria-selected": true, tabindex: 0 });
    if (takesFocus) turn.row.focus({ preventScroll: true });
    turn.row.scrollIntoView({ block: mark ? "center" : "nearest" });
    const sources = turn.sources.map(({ name, isRule, place }) =>
      make("p", "", `${isRule ? "Rule: " : ""}${name} `, make("span", "faint", place)));
    const more = turn.count - sources.length;
    details.replaceChildren(...[
      ...new Set([mark, ...turn.marks].filter(Boolean)),
    ].map(card), make(
      "div", "", make("h2", "", inWords(turn)),
      weights && make("p", "", `${weightOf(turn)} ${unit}`),
      part("Says", turn.texts.filter(Boolean).map((text) => make("p", "", text))),
      part("Only with the slots", turn.conditions.map((condition) => make("p", "", condition))),
      part("Entities", turn.entities.length ? [make("p", "", turn.entities.join(", "))] : []),
      part("Answers", turn.parent ? [link(turn.parent)] : []),
      part("Goes on with", (turn.joins ?? turn).children.map(link)),
      part("Written in", sources), more > 0 && make("p", "faint", `and ${more} more`),
    ));
    details.scrollTop = 0;
  }

  function showMark(mark) {
    const outline = ({ arrows: numbers, level }, isOn) => {
      for (const number of numbers) for (const name of ["marked", level]) turns[number].row.classList.toggle(name, isOn);
    };
    if (current) outline(current, false);
    current?.button.removeAttribute("aria-current");
    outline((current = mark), true);
    having(mark.button, { "aria-current": true }).parentElement.open = true;
    mark.button.scrollIntoView({ block: "nearest" });
    if (mark.arrows.length) select(turns[mark.arrows[0]], true, mark);
    else details.replaceChildren(card(mark));
  }

  const visible = () => order.filter((turn) => !turn.section.hidden);
  list.onkeydown = (event) => {
    const rows = visible();
    const at = rows.indexOf(selected);
    const row = (index) => rows[Math.max(0, Math.min(rows.length - 1, index))];
    const target = {
      ArrowDown: row(at + 1), ArrowUp: row(at - 1), PageDown: row(at + PAGE_ROWS), PageUp: row(at - PAGE_ROWS),
      Home: row(0), End: row(rows.length), ArrowLeft: selected.parent,
      ArrowRight: selected.children[0] ?? selected.joins, Enter: selected.joins,
    }[event.key];
    if (!target || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    select(target, true);
  };
  search.oninput = () => {
    filter();
    if (selected?.section.hidden && visible().length) select(visible()[0], false);
  };
  search.onkeydown = (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key) || !visible().length) return;
    event.preventDefault();
    const wanted = search.value.trim().toLowerCase();
    select(visible().find((turn) => inWords(turn).toLowerCase().includes(wanted)) ?? visible()[0], true);
  };
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, textarea, select");
    if (isTyping || !root.offsetParent || event.altKey || event.ctrlKey || event.metaKey) return;
    const step = { n: 1, p: -1 }[event.key];
    if (step && listed.length) {
      const at = current ? listed.indexOf(current) + step : Math.min(0, step);
      showMark(listed[(at + listed.length) % listed.length]);
    } else if (event.key === "/") search.select();
    else return;
    event.preventDefault();
  });

  filter();
  if (order.length) select(order[0], false);
  if (listed[0]?.level === "error") showMark(listed[0]);
  return {
    show: (number) => select(turns[number], true),
    showMark: (number) => showMark(entries[number]),
    focus: () => selected?.row.focus({ preventScroll: true }),
  };
}
