"use strict";

// The heat map has this many columns at any length. The first sums all older states.
const COLUMNS = 13;
const PAGE_STEPS = 10;

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
let conversation, rows, selected;

// Strings become text nodes, never markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function weighted(node, weight) {
  node.style.setProperty("--weight", weight);
  return node;
}

const percent = (weight) => `${Math.round(weight * 100)}%`;
const differs = (step) => step.recorded !== null && step.recorded !== step.predicted;
const isProblem = (step) => step.wrong || differs(step) || step.cause !== null;
const bar = (label, weight, figure = weight.toFixed(2)) =>
  weighted(element("div", "bar", element("span", "", label), element("span", "", figure)), weight);

function heatStrip(attention) {
  const cells = attention.slice(1 - COLUMNS);
  const older = attention.slice(0, 1 - COLUMNS);
  if (older.length) {
    const weight = older.reduce((sum, state) => sum + state.weight, 0);
    cells.unshift({ name: `${older.length} older`, weight });
  }
  const strip = element("span", "heat");
  for (const { name, weight } of cells) {
    const cell = strip.appendChild(weighted(element("span", ""), weight));
    cell.title = `${name}: ${percent(weight)}`;
  }
  strip.setAttribute("aria-hidden", "true");
  return strip;
}

function lineRow(line, step) {
  let problem = "";
  if (step && (step.wrong || differs(step))) problem = `✗ the model chose ${step.predicted}`;
  else if (step?.cause) problem = `! ${step.cause.kind.replace("_", " ")}`;
  const said = element(
    "span", "said",
    element("span", "name", line.name),
    line.text && element("span", line.speaker === "user" ? "text" : "faint", line.text),
    line.events.length && element("span", "faint", line.events.join(", ")),
    problem && element("span", "problem", problem),
  );
  const row = element(
    "div", `row ${line.speaker}${line.name === "action_listen" ? " listen" : ""}`,
    element("span", "number", step && String(step.number)),
    said,
    element("span", "share"),
    step && heatStrip(step.attention),
  );
  if (step) {
    row.setAttribute("role", "option");
    row.addEventListener("click", () => select(conversation.steps.indexOf(step), true));
  }
  return row;
}

function section(title, ...children) {
  return children.some(Boolean) && element("div", "", element("h3", "", title), ...children);
}

function nearStory(story) {
  const likeness = story.difference ? `with ${story.difference}` : "the same conversation";
  return element(
    "p", "",
    element("b", "", story.name), ` has ${story.action}`,
    element("div", "faint", `${story.file}${story.line ? `:${story.line}` : ""}, ${likeness}`),
  );
}

function details(step) {
  const attended = [...step.attention].sort((a, b) => b.weight - a.weight).slice(0, 3);
  const by = step.winner && `, chosen by ${step.winner} at ${step.confidence.toFixed(2)}`;
  return [
    element("h2", "", `Step ${step.number}: ${step.predicted}`),
    element("p", "faint", `After ${step.after}${by}`),
    step.wrong && element("p", "problem", `The story expects ${step.expected}.`),
    differs(step) && element("p", "problem", `The tracker records ${step.recorded}.`),
    step.cause && element(
      "div", "cause",
      section("Likely cause", element("p", "", step.cause.text)),
      section("What to edit", element("p", "", step.cause.fix)),
    ),
    section(
      `Top actions of ${report.policy}`,
      step.abstained && element("p", "", `It abstained: ${step.abstained}.`),
      !step.abstained && step.guard && element("p", "", `The guard decided: ${step.guard}.`),
      ...step.top_actions.filter((top) => top.confidence >= 0.005).map((top) => bar(top.action, top.confidence)),
    ),
    section(
      "Smallest change that flips its choice",
      element("p", "", step.flip ? step.flip.text : "None was found."),
    ),
    section("Nearest training stories", ...step.nearest_stories.map(nearStory)),
    section(
      "Turns that Rasa hides",
      ...step.hidden.map((turn) => element("p", "", `${turn.message} (${turn.turns_back} back): ${turn.reason}`)),
    ),
    section("Attended to", ...attended.map((a) => bar(a.name, a.weight, percent(a.weight)))),
    section(
      "Ensemble",
      ...step.votes.map((vote) => bar(`${vote.policy}: ${vote.action ?? "nothing"}`, vote.confidence)),
    ),
  ].filter(Boolean);
}

function select(index, focus) {
  const steps = conversation.steps;
  selected = Math.max(0, Math.min(steps.length - 1, index));
  const step = steps[selected];
  const weights = new Map(step.attention.map((state) => [state.line, state.weight]));
  rows.forEach((row, line) => {
    const weight = weights.get(line) ?? 0;
    weighted(row.querySelector(".share"), weight).textContent = weight >= 0.005 ? percent(weight) : "";
    if (row.hasAttribute("role")) {
      row.setAttribute("aria-selected", line === step.line);
      row.tabIndex = line === step.line ? 0 : -1;
    }
  });
  byId("details").replaceChildren(...details(step));
  if (focus) rows[step.line].focus({ preventScroll: true });
  rows[step.line].scrollIntoView({ block: "nearest" });
}

function show(index, focus) {
  conversation = report.conversations[index];
  byId("picker").selectedIndex = index;
  const steps = new Map(conversation.steps.map((step) => [step.line, step]));
  rows = conversation.lines.map((line, number) => lineRow(line, steps.get(number)));
  byId("lines").replaceChildren(...rows);
  byId("details").replaceChildren();
  if (steps.size) select(conversation.steps.findIndex(isProblem), focus);
}

function nextProblem() {
  const later = conversation.steps.findIndex((step, index) => index > selected && isProblem(step));
  if (later >= 0) return select(later, true);
  const all = report.conversations;
  for (let ahead = 1; ahead <= all.length; ahead++) {
    const index = (byId("picker").selectedIndex + ahead) % all.length;
    if (all[index].steps.some(isProblem)) return show(index, true);
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId("picker")) return;
  if (event.key === "n") return nextProblem();
  const move = {
    ArrowDown: 1, ArrowUp: -1, PageDown: PAGE_STEPS, PageUp: -PAGE_STEPS, End: Infinity, Home: -Infinity,
  }[event.key];
  // In the details, these keys scroll.
  if (move && conversation.steps.length && event.target !== byId("details")) {
    event.preventDefault();
    select(selected + move, true);
  }
}

byId("summary").textContent =
  report.input === "story" ? `${report.wrong} of ${report.decisions} steps wrong` : `${report.decisions} decisions`;
byId("summary").title = report.model;
for (const { name, file, steps } of report.conversations) {
  const mark = steps.some(isProblem) ? "✗ " : "";
  byId("picker").append(element("option", "", `${mark}${name}${file && ` (${file})`}`));
}
if (report.conversations.length) {
  byId("picker").addEventListener("change", (event) => show(event.target.selectedIndex, false));
  document.addEventListener("keydown", onKey);
  show(Math.max(0, report.conversations.findIndex((c) => c.steps.some(isProblem))), true);
} else {
  byId("picker").hidden = true;
  byId("details").append(element("p", "", "No step is wrong. Run with --all to see every step."));
}
