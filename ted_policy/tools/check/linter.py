"""All the checks that need no model."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Collection, Iterable

from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.conflicts import conflicts_between_stories, short_histories
from ted_policy.rasa_io.domains import edited_domain
from ted_policy.rasa_io.findings import ERROR, DomainEdit, Finding, Place, in_order
from ted_policy.rasa_io.reading import with_domain
from ted_policy.tools.check.close_calls import close_calls, unrepeatable_questions
from ted_policy.tools.check.hidden_turns import forms_not_resumed, memoized_answers
from ted_policy.tools.check.names import unknown_names, unused_names
from ted_policy.tools.check.reach import lost_stories, many_paths
from ted_policy.tools.check.repairs import bypassed_requirements, repair_proposal, swallowed_intents
from ted_policy.tools.check.rules import conflicts_with_rules, incomplete_rules, long_rules

MOST_EDITS_TRIED = 5  # each takes as long as reading the bot
_CONFLICT_CHECKS = (conflicts_between_stories, conflicts_with_rules, incomplete_rules)
CHECKS = (
    *_CONFLICT_CHECKS,
    short_histories,
    long_rules,
    lost_stories,
    many_paths,
    unknown_names,
    unused_names,
    memoized_answers,
    forms_not_resumed,
    close_calls,
    unrepeatable_questions,
    bypassed_requirements,
    swallowed_intents,
    repair_proposal,
)

_COMMENT = re.compile(r"#\s*check:\s*ignore\s+([a-z, -]+)")


def find_all(
    bot: Bot, ignore: Collection[str] = (), others: Iterable[Finding] = ()
) -> list[Finding]:
    """Run every check, and return the findings, with errors first and then by place.

    `ignore` has the codes to leave out. `others` are findings from elsewhere, which are sorted and
    silenced with the rest.
    """
    found = [*bot.remarks, *bot.config.findings, *others]
    found += [finding for check in CHECKS for finding in check(bot)]
    shown = in_order(f for f in found if f.code not in ignore and not is_silenced(bot, f))
    edits = list(dict.fromkeys(f.edit for f in shown if f.edit))[:MOST_EDITS_TRIED]
    harms = {edit: _new_error(bot, edit, found) for edit in edits}
    return [_with_safe_fix(f, harms.get(f.edit)) if f.edit else f for f in shown]


def _new_error(bot: Bot, edit: DomainEdit, before: Iterable[Finding]) -> Finding | None:
    """Try the edit, and return an error that it would cause."""
    known = {(finding.code, finding.place) for finding in before}
    edited = with_domain(bot, edited_domain(bot.domain, *edit))
    found = (f for check in _CONFLICT_CHECKS for f in check(edited) if f.severity == ERROR)
    return next((f for f in found if (f.code, f.place) not in known), None)


def _with_safe_fix(finding: Finding, harm: Finding | None) -> Finding:
    if harm is None:
        return finding
    fix = (
        "Give them one action, or tell them apart by an intent. Letting the policies see "
        f"'{finding.edit and finding.edit.name}' would cause the error {harm.code} at {harm.place}."
    )
    return replace(finding, fix=fix, edit=None)


def is_silenced(bot: Bot, finding: Finding) -> bool:
    """Return whether a `# check: ignore` comment silences the finding.

    The comment stands on the finding's line or on its story's first. In a conflict, either side
    will do.
    """
    places = [finding.place, *(finding.related if finding.code.endswith("conflict") else ())]
    places += [written.place for written in map(bot.written_at, places) if written]
    return any(finding.code in _codes(bot, place) for place in places)


def _codes(bot: Bot, place: Place) -> list[str]:
    comment = _COMMENT.search(bot.line(place))
    return comment[1].replace(",", " ").split() if comment else []
