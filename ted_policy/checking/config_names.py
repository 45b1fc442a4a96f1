"""The intents, actions and slots that our policy's keys name, and that the domain lacks."""

from __future__ import annotations

from typing import Collection, Iterator, NamedTuple

from rasa.shared.core.domain import Domain

from ted_policy.next_action.settings import PolicySettings


class UnknownName(NamedTuple):
    key: str
    kind: str
    name: str
    known: Collection[str]  # the domain's names of that kind


def unknown_config_names(settings: PolicySettings, domain: Domain) -> Iterator[UnknownName]:
    guard = settings.for_guard()
    patterns = guard.cancel, guard.repeat, guard.resume, guard.give_up
    known = {
        "intent": domain.intents,
        "action": domain.action_names_or_texts,
        "intent or action": [*domain.intents, *domain.action_names_or_texts],
        "slot": [slot.name for slot in domain.slots],
    }
    named: list[tuple[str, str, Collection[str]]] = [
        ("anywhere_intents", "intent", guard.anywhere_intents),
        ("strict_actions", "action", guard.strict_actions),
        ("repair", "intent", [intent for pattern in patterns for intent in pattern.intents]),
        ("repair", "action", [pattern.action for pattern in patterns if pattern.action]),
    ]
    for slots, names, otherwise in guard.requires:
        named += [("requires", "slot", slots), ("requires", "intent or action", names)]
        named.append(("requires", "action", [otherwise]))
    for key, kind, names in named:
        for name in names:
            if name not in known[kind]:
                yield UnknownName(key, kind, name, known[kind])
