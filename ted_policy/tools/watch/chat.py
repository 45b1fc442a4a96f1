"""The builder's conversation, which goes on with whichever model is the newest."""

from __future__ import annotations

from dataclasses import dataclass

from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.tools.payloads import offline_bot, read_effect, read_message
from ted_policy.tools.simulate import Acted

SETS = "sets "


@dataclass(frozen=True)
class ChatExchange:
    message: str
    reply: list[Acted]
    skipped: list[str]  # custom actions that did nothing


def talk(model: TrainedModel, lines: list[str]) -> tuple[list[ChatExchange], DialogueStateTracker]:
    """Plays all the lines typed so far. One that starts with `SETS` is about a custom action."""
    bot, exchanges = offline_bot(model), []
    for line in lines:
        if line.startswith(SETS):
            action, stub = read_effect(line[len(SETS) :], model, repr(line))
            bot.actions.stubs[action] = [stub]
        else:
            known = set(bot.actions.unanswered)
            reply = bot.answer(read_message(line, model, repr(line)))
            exchanges.append(ChatExchange(line, reply, sorted(bot.actions.unanswered - known)))
    return exchanges, bot.tracker
