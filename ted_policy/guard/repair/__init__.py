"""What the bot does where a conversation has gone astray and no story covers it.

Each repair is given the verdict so far, and returns a better one or None.
"""

from ted_policy.guard.repair.ask_again import apologise_in_place, ask_again, keep_to_form
from ted_policy.guard.repair.keys import cancel, forget_values, give_up, repeat, resume
from ted_policy.guard.repair.requires import requires
from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.repair.values import ask_for_missing, correct, skip_known

# A later one has the last word.
REPAIRS = (
    skip_known,
    ask_for_missing,
    correct,
    cancel,
    repeat,
    requires,
    ask_again,
    resume,
    keep_to_form,
    give_up,
    apologise_in_place,
    forget_values,
)

__all__ = ["REPAIRS", "Turn"]
