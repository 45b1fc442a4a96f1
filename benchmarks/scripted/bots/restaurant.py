"""Asks for missing values, which come in any order, several at once, or as corrections."""

# ruff: noqa: RUF012 (Program declares these as class variables)
from __future__ import annotations

from benchmarks.scripted.program import BOOL, IDLE, TEXT, Program

NEEDED = ("day", "time", "people")
ASIDES = {"ask_hours": 0.6, "ask_parking": 0.4, "stop": 0.4}
VALUES = {f"inform+{slot}": 0.5 for slot in NEEDED}


class Restaurant(Program):
    responses = {
        "utter_ask_day": "Which day would you like to come?",
        "utter_ask_time": "At what time?",
        "utter_ask_people": "Tell me how many you will be.",
        "utter_confirm": "A table for {people} on {day} at {time}. Shall I book it?",
        "utter_ask_change": "What should I change?",
        "utter_booked": "Your table is booked.",
        "utter_stopped": "All right, I have booked nothing.",
        "utter_confirm_cancel": "Do you really want to cancel your table?",
        "utter_cancelled": "Your booking is cancelled.",
        "utter_kept": "Your booking stands.",
        "utter_no_booking": "I have no booking for you.",
        "utter_hours": "We are open from noon to eleven.",
        "utter_parking": "There is a car park behind the house.",
    }
    custom_actions = ("action_book", "action_cancel", "action_forget")
    slot_types = {"day": TEXT, "time": TEXT, "people": TEXT, "has_booking": BOOL}
    entities = {"day": ("Friday", "Sunday"), "time": ("7 pm", "8 pm"), "people": ("2", "4", "6")}
    moves = {
        IDLE: {
            "book": 3,
            "book+day": 1,
            "book+people": 1,
            "book+day+time": 1,
            "book+day+time+people": 1,
            "cancel": 2,
            "ask_hours": 1,
            "ask_parking": 1,
        },
        "utter_ask_day": {**VALUES, "inform+day": 6, "inform+day+time": 2, "book": 0.3, **ASIDES},
        "utter_ask_time": {**VALUES, "inform+time": 7, "inform+time+people": 1, **ASIDES},
        "utter_ask_people": {**VALUES, "inform+people": 8, **ASIDES},
        "utter_confirm": {"affirm": 7, "deny": 1.5, **VALUES, **ASIDES},
        "utter_ask_change": VALUES,
        "utter_confirm_cancel": {"affirm": 3, "deny": 1},
    }

    def reply(self, intent: str, question: str | None) -> None:
        if intent in ("ask_hours", "ask_parking"):
            self.do(intent.replace("ask", "utter"))
            if question:
                self.ask(question)
        elif intent in ("book", "inform"):
            missing = [slot for slot in NEEDED if self.slots[slot] is None]
            self.ask(f"utter_ask_{missing[0]}" if missing else "utter_confirm")
        elif intent == "stop":
            self.do("action_forget", day=None, time=None)
            self.do("utter_stopped")
        elif intent == "cancel":
            if self.slots["has_booking"]:
                self.ask("utter_confirm_cancel")
            else:
                self.do("utter_no_booking")
        elif question == "utter_confirm":
            if intent == "affirm":  # the size of the party is kept for the next booking
                self.do("action_book", day=None, time=None, has_booking=True)
                self.do("utter_booked")
            else:
                self.ask("utter_ask_change")
        elif intent == "affirm":
            self.do("action_cancel", has_booking=False)
            self.do("utter_cancelled")
        else:
            self.do("utter_kept")
