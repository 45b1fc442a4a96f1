"""All the checks that need no model."""

from __future__ import annotations

import re
from typing import Collection, Iterable

from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.conflicts import conflicts_between_stories, short_histories
from ted_policy.rasa_io.findings import Finding, Place, in_order
from ted_policy.tools.check.close_calls import close_calls, unrepeatable_questions
from ted_policy.tools.check.hidden_turns import forms_not_resumed, memoized_answers
from ted_policy.tools.check.names import unknown_names, unused_names
from ted_policy.tools.check.reach import lost_stories, many_paths
from ted_policy.tools.check.repairs import bypassed_requirements, repair_proposal, swallowed_intents
from ted_policy.tools.check.rules import conflicts_with_rules, incomplete_rules, long_rules

CHECKS = (
    conflicts_between_stories,
    short_histories,
    conflicts_with_rules,
    long_rules,
    incomplete_rules,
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
    """Errors first, and then by place. `ignore` has the codes to leave out.

    `others` are findings from elsewhere, which are sorted and silenced with the rest.
    """
    found = [*bot.remarks, *bot.config.findings, *others]
    found += [finding for check in CHECKS for finding in check(bot)]
    return in_order(f for f in found if f.code not in ignore and not is_silenced(bot, f))


def is_silenced(bot: Bot, finding: Finding) -> bool:
    """By a comment on its line or its story's first. In a conflict, either side will do."""
    places = [finding.place, *(finding.related if finding.code.endswith("conflict") else ())]
    places += [written.place for written in map(bot.written_at, places) if written]
    return any(finding.code in _codes(bot, place) for place in places)


def _codes(bot: Bot, place: Place) -> list[str]:
    comment = _COMMENT.search(bot.line(place))
    return comment[1].replace(",", " ").split() if comment else []
