"""Markdown story lines as the steps of a YAML story."""

from __future__ import annotations

import json
import re
from typing import Any, Container, Iterator, Sequence

from ted_policy.corpora.markdown.nlu import retrieval_intents
from ted_policy.corpora.markdown.reading import MarkdownLine, Section
from ted_policy.corpora.markdown.values import DROPPED, plain_data, safe_annotated
from ted_policy.corpora.project.contents import Project, ProjectStory, Step, slot_step
from ted_policy.corpora.project.escaping import Escaper
from ted_policy.errors import InputError

_EVENTS_DROPPED = frozenset(
    [
        "action",
        "action_execution_rejected",
        "agent",
        "bot",
        "cancel_reminder",
        "entities",
        "event",
        "export",
        "followup",
        "form_validation",
        "loop_interrupted",
        "reminder",
        "session_started",
        "topic",
        "user",
        "user_featurization",
    ]
)
_FORM_PREFIX = re.compile(r"form: +")
_NAME = re.compile(r"[^{\[:]*")
_QUOTE = re.compile(r"[^\s{\[:]+ *:")
_OR = re.compile(r" *OR +")


class _InvalidJsonError(InputError):
    """Invalid JSON in a story line. In a user's line, only the entities are lost."""


def is_stories(sections: Sequence[Section]) -> bool:
    markers = [line.marker for section in sections for line in section.lines]
    has_both_sides = "-" in markers and ("*" in markers or ">" in markers)
    return has_both_sides and 2 * markers.count("") < len(markers)


def is_end_to_end(sections: Sequence[Section]) -> bool:
    """Return whether the bot's lines are sentences, as in the TED paper, and not action names."""
    texts = [line.text for section in sections for line in section.lines if line.marker == "-"]
    names = [_FORM_PREFIX.sub("", text) for text in texts if not text.endswith("}")]
    return 2 * sum(" " in name for name in names) > len(names)


def quotes_the_user(sections: Sequence[Section]) -> bool:
    """Return whether most of the user's lines are `* intent: text`, as in an end-to-end test."""
    texts = [line.text for section in sections for line in section.lines if line.marker == "*"]
    quoted = sum(bool(_QUOTE.match(_FORM_PREFIX.sub("", text))) for text in texts)
    return 2 * quoted > len(texts) and not is_end_to_end(sections)


def renamed_action(name: str, retrieval_intents: Container[str]) -> str:
    """Return Rasa 3's name for an action. Only some of old Rasa's built-in ones change."""
    if name.startswith("respond_") and name[len("respond_") :] in retrieval_intents:
        return name.replace("respond_", "utter_", 1)
    return "action_deactivate_loop" if name == "action_deactivate_form" else name


class StoryParser:
    def __init__(self, project: Project, end_to_end: bool) -> None:
        self._notes = project.notes
        self._substitutions = project.substitutions
        self._escape = Escaper(project.substitutions)
        self._end_to_end = end_to_end
        self._retrieval_intents = retrieval_intents(project.nlu)
        self._form: str | None = None
        # The slots that each form asked for. The real lists are in the bot's Python code.
        self.requested_slots: dict[str, dict[str, None]] = {}
        self.filled_slots: dict[str, dict[str, None]] = {}

    def story(self, section: Section, split: str) -> ProjectStory:
        self._form = None
        lines = section.lines
        if all(line.text.startswith("_") for line in lines if line.marker == "*"):
            lines = list(map(self._without_underscore, lines))
        steps = [step for line in lines for step in self._steps(line)]
        return ProjectStory(section.title or "unnamed", split, steps, count_turns(steps))

    def note_stray_lines(self, lines: Sequence[MarkdownLine]) -> None:
        self._notes.update(f"not a story line, left out: {line.where}" for line in lines)

    def _without_underscore(self, line: MarkdownLine) -> MarkdownLine:
        """Remove the underscore that the earliest stories put before each intent: `_hi OR _bye`."""
        if line.marker != "*" or self._end_to_end:
            return line
        return line._replace(text=line.text[1:].replace(" OR _", " OR "))

    def _steps(self, line: MarkdownLine) -> list[Step]:
        if line.marker not in ("*", "-", ">"):
            self.note_stray_lines([line])
            return []
        if line.marker == ">":
            return [self._checkpoint(line)]
        if self._end_to_end and not re.match(r"slot *\{", line.text):
            if line.marker == "*":
                return [{"user": self._escape.user(line.text)}]
            return [{"bot": self._escape.bot(line.text)}]
        prefix = _FORM_PREFIX.match(line.text)
        line = line._replace(text=line.text[prefix.end() :]) if prefix else line
        steps = list(self._user(line) if line.marker == "*" else self._event(line))
        if prefix:  # old Rasa did not learn from these either
            self._notes["lines left out that begin with 'form:', which the form handles"] += 1
        return [] if prefix else steps

    def _checkpoint(self, line: MarkdownLine) -> Step:
        name, conditions = self._call(line)
        return {"checkpoint": name, **(slot_step(conditions.items()) if conditions else {})}

    def _event(self, line: MarkdownLine) -> Iterator[Step]:
        name, arguments = self._call(line)
        if name == "slot":
            requested = arguments.get("requested_slot")
            if self._form and isinstance(requested, str):
                self.requested_slots[self._form][requested] = None
            if self._form:
                filled = (slot for slot, value in arguments.items() if value is not None)
                self.filled_slots.setdefault(self._form, {}).update(dict.fromkeys(filled))
            if arguments:
                yield slot_step(arguments.items())
        elif name in ("form", "active_loop"):
            self._form = arguments.get("name") or None
            if not isinstance(self._form, (str, type(None))):
                raise InputError(f"{line.where}: a form's name should be text or null.")
            if self._form:
                self.requested_slots.setdefault(self._form, {})
            yield {"active_loop": self._form}
        elif name in _EVENTS_DROPPED:
            self._notes[f"'{name}' events left out, which no policy sees"] += 1
        else:
            if arguments:
                self._notes["arguments of actions left out"] += 1
            yield {"action": renamed_action(name, self._retrieval_intents)}

    def _call(self, line: MarkdownLine) -> tuple[str, dict[str, Any]]:
        """Parse a line of the form `name` or `name{"key": "value"}` into its name and arguments."""
        name = line.text.partition("{")[0]
        arguments, rest = self._arguments(line.text[len(name) :], line.where)
        if rest or not name.strip():
            raise InputError(f"{line.where}: expected a name, then at most one JSON object.")
        return name.strip(), arguments

    def _user(self, line: MarkdownLine) -> Iterator[Step]:
        alternatives, rest = [], line.text
        while True:
            intent, entities, rest = self._message(rest, line.where)
            alternatives.append((intent, entities))
            separator = _OR.match(rest)
            if not separator:
                break
            rest = rest[separator.end() :]
        if rest.startswith(":") and len(alternatives) == 1:  # an end-to-end test line
            text = rest[1:].strip()
            if text.startswith("/"):
                entities = {**entities, **self._message(text, line.where)[1]}
            elif text:
                if entities:
                    self._notes["entities left out that stand beside a text, not in it"] += 1
                text = safe_annotated(text, self._escape, self._notes, line.where)
                yield {"intent": intent, "user": text}
                return
        elif rest:
            raise InputError(f"{line.where}: cannot make sense of {rest[:40]!r} after the intent.")
        if len(alternatives) > 1:
            yield {"or": [self._intent_step(*alternative) for alternative in alternatives]}
        else:
            yield self._intent_step(intent, entities)

    def _message(self, text: str, where: str) -> tuple[str, dict[str, Any], str]:
        """Parse the start of a user's line into its intent, its entities and the remaining text."""
        name = _NAME.findall(text)[0].partition(" OR ")[0]
        rest = text[len(name) :]
        intent = name.partition("@")[0].strip().lstrip("/")
        if not intent or intent.count("/") > 1:
            raise InputError(f"{where}: {text[:40]!r} does not start with the name of an intent.")
        if rest.startswith("[") and "]" in rest:  # the earliest syntax: inform[city=Rome]
            inner, _, rest = rest[1:].partition("]")
            pairs = (item.partition("=") for item in inner.split(",") if item.strip())
            return intent, {key.strip(): value.strip() for key, _, value in pairs}, rest.strip()
        try:
            return (intent, *self._arguments(rest, where))
        except _InvalidJsonError as error:  # old Rasa too went on with the intent alone
            self._notes[f"{DROPPED}: {error}"] += 1
            return intent, {}, "".join(rest.partition(" OR ")[1:])

    def _arguments(self, text: str, where: str) -> tuple[dict[str, Any], str]:
        if not text.startswith("{"):
            return {}, text.strip()
        try:
            arguments, end = json.JSONDecoder(strict=False).raw_decode(text)
        except RecursionError:
            raise InputError(f"{where}: the JSON is nested too deeply.") from None
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise _InvalidJsonError(
                f"{where}: not valid JSON: {cause}, in {text[:60]!r}."
            ) from None
        if "" in arguments:
            raise InputError(f"{where}: an entity or slot has no name.")
        return plain_data(arguments, self._escape, where), text[end:].strip()

    def _intent_step(self, intent: str, entities: dict[str, Any]) -> Step:
        listed: list[Any] = []
        for name, values in entities.items():
            for value in values if isinstance(values, list) else [values]:
                if name in ("role", "group"):  # as keys, Rasa 3 takes these for attributes
                    self._substitutions["value of an entity named role or group left out"] += 1
                listed.append(name if name in ("role", "group") else {name: value})
        return {"intent": intent, "entities": listed} if listed else {"intent": intent}


def count_turns(steps: Sequence[Step]) -> int:
    """Count a story's turns: one for each user's line, and one for each run of actions."""
    turns, bot_is_speaking = 0, False
    for step in steps:
        if step.keys() & {"intent", "user", "or"}:
            turns, bot_is_speaking = turns + 1, False
        elif step.keys() & {"action", "bot"}:
            turns, bot_is_speaking = turns + (not bot_is_speaking), True
    return turns
