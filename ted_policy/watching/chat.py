"""The builder's conversation, which goes on with whichever model is the newest."""

from __future__ import annotations

from dataclasses import dataclass

from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.evaluation.models import TrainedModel
from ted_policy.explanation.messages import Acted, OfflineBot, read_effect, read_message

SETS = "sets "


@dataclass(frozen=True)
class ChatExchange:
    message: str
    reply: list[Acted]
    skipped: list[str]  # custom actions that did nothing


def talk(model: TrainedModel, lines: list[str]) -> tuple[list[ChatExchange], DialogueStateTracker]:
    """Plays all the lines typed so far. One that starts with `SETS` is about a custom action."""
    bot, exchanges = OfflineBot(model), []
    for line in lines:
        if line.startswith(SETS):
            bot.tell(*read_effect(line[len(SETS) :], model, repr(line)), from_now_on=True)
        else:
            known = set(bot.skipped)
            reply = bot.answer(read_message(line, model, repr(line)))
            exchanges.append(ChatExchange(line, reply, sorted(bot.skipped - known)))
    return exchanges, bot.tracker
