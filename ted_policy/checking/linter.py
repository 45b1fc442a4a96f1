"""All the checks that need no model."""

from __future__ import annotations

from typing import Collection, Iterable

from ted_policy.checking.bot import WrittenBot
from ted_policy.checking.close_calls import close_calls, unrepeatable_questions
from ted_policy.checking.findings import Finding, in_order
from ted_policy.checking.hidden_turns import forms_not_resumed, memoized_answers
from ted_policy.checking.incomplete_rules import incomplete_rules
from ted_policy.checking.names import unknown_names, unused_names
from ted_policy.checking.reach import lost_stories, many_paths
from ted_policy.checking.repairs import bypassed_requirements, repair_proposal, swallowed_intents
from ted_policy.checking.rule_conflicts import conflicts_with_rules, long_rules
from ted_policy.checking.silencing import is_silenced
from ted_policy.checking.story_conflicts import conflicts_between_stories, short_histories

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


def find_all(
    bot: WrittenBot, ignore: Collection[str] = (), others: Iterable[Finding] = ()
) -> list[Finding]:
    """Errors first, and then by place. `ignore` has the codes to leave out.

    `others` are findings from elsewhere, which are sorted and silenced with the rest.
    """
    found = [*bot.remarks, *bot.config.findings, *others]
    found += [finding for check in CHECKS for finding in check(bot)]
    return in_order(f for f in found if f.code not in ignore and not is_silenced(bot, f))
