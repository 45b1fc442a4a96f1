"""All the checks that need no model."""

from __future__ import annotations

from typing import Collection

from ted_policy.checking.bot import WrittenBot
from ted_policy.checking.findings import Finding, in_order
from ted_policy.checking.story_conflicts import conflicts_between_stories, short_histories

CHECKS = (conflicts_between_stories, short_histories)


def find_all(bot: WrittenBot, ignore: Collection[str] = ()) -> list[Finding]:
    """Errors first, and then by place. `ignore` has the codes to leave out."""
    found = [*bot.remarks, *bot.config.findings, *(f for check in CHECKS for f in check(bot))]
    return in_order(finding for finding in found if finding.code not in ignore)
