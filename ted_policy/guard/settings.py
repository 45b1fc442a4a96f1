"""The keys of a policy's config that the guard reads. docs/configuration.md explains them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Collection, Mapping, NamedTuple

from ted_policy.stories.states import FALLBACK


class Pattern(NamedTuple):
    """The settings of one repair."""

    intents: Collection[str] = ()
    action: str = ""
    after: int = 0


OFF = Pattern()


class Requirement(NamedTuple):
    """Slot values without which some intents and actions are not served."""

    slots: Mapping[str, Any]
    names: Collection[str]  # `for` in the config
    otherwise: str


@dataclass(frozen=True)
class GuardSettings:
    anywhere_intents: Collection[str] = ()
    strict_actions: Collection[str] = ()
    ignore_stray_entities: bool = True
    prevent_loops: bool = True
    fallback: str = FALLBACK  # `core_fallback_action_name` of the `RulePolicy` beside ours
    cancel: Pattern = OFF
    repeat: Pattern = OFF
    resume: Pattern = OFF
    give_up: Pattern = OFF
    requires: tuple[Requirement, ...] = ()

    @property
    def actions(self) -> set[str]:
        """The actions that these settings may run, though no story has them."""
        own = [self.fallback, self.cancel.action, self.resume.action, self.give_up.action]
        return {*own, *(requirement.otherwise for requirement in self.requires)} - {""}
