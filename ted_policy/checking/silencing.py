"""Comments that silence a finding where it stands: `# check: ignore CODE, CODE`."""

from __future__ import annotations

import re

from ted_policy.checking.bot import WrittenBot
from ted_policy.checking.findings import Finding, Place

_COMMENT = re.compile(r"#\s*check:\s*ignore\s+([a-z, -]+)")


def is_silenced(bot: WrittenBot, finding: Finding) -> bool:
    """By a comment on its line or its story's first. In a conflict, either side will do."""
    places = [finding.place, *(finding.related if finding.code.endswith("conflict") else ())]
    places += [written.place for written in map(bot.written_at, places) if written]
    return any(finding.code in _codes(bot, place) for place in places)


def _codes(bot: WrittenBot, place: Place) -> list[str]:
    comment = _COMMENT.search(bot.line(place))
    return comment[1].replace(",", " ").split() if comment else []
