"""Nested tasks: a side task with questions of its own, after which the main one resumes."""

# ruff: noqa: RUF012 (Program declares these as class variables)
from __future__ import annotations

from benchmarks.scripted.program import BOOL, IDLE, UNFEATURIZED, Program

ASIDES = {"exchange_rate": 1, "join_club": 0.9, "ask_luggage": 0.7, "stop": 0.4}


class Travel(Program):
    responses = {
        "utter_ask_city": "Where do you want to fly?",
        "utter_ask_date": "On which day?",
        "utter_offer_flight": "Shall I book this flight?",
        "utter_ask_nights": "How many nights will you stay?",
        "utter_offer_hotel": "Say yes to take this room.",
        "utter_booked": "It is booked.",
        "utter_not_booked": "I have not booked it.",
        "utter_ask_currency": "Which currency?",
        "utter_ask_email": "I need your email address.",
        "utter_ask_terms": "Do you accept the club's terms?",
        "utter_not_joined": "Then I cannot sign you up.",
        "utter_already_member": "You are a member already.",
        "utter_back": "Back to your booking.",
        "utter_luggage": "One bag of 20 kg is included.",
    }
    custom_actions = (
        "action_search_flights",
        "action_book_flight",
        "action_search_hotels",
        "action_book_hotel",
        "action_show_rate",
        "action_join_club",
    )
    entities = {
        "city": ("Lisbon", "Osaka"),
        "date": ("3 May", "9 June"),
        "nights": ("2", "7"),
        "currency": ("yen", "euro"),
        "email": ("ana@example.com",),
    }
    slot_types = {"member": BOOL, **dict.fromkeys(entities, UNFEATURIZED)}
    moves = {
        IDLE: {"flight": 4, "hotel": 3, "exchange_rate": 1, "join_club": 1, "ask_luggage": 0.7},
        "utter_ask_city": {"inform+city": 9, **ASIDES},
        "utter_ask_date": {"inform+date": 9, "inform+city": 0.5, **ASIDES},
        "utter_offer_flight": {"affirm": 6, "deny": 2, "inform+date": 1, **ASIDES},
        "utter_ask_nights": {"inform+nights": 9, **ASIDES},
        "utter_offer_hotel": {"affirm": 6, "deny": 2, "inform+nights": 1, **ASIDES},
        "utter_ask_currency": {"inform+currency": 1},
        "utter_ask_email": {"inform+email": 9, "ask_luggage": 0.5},
        "utter_ask_terms": {"affirm": 3, "deny": 1},
    }

    suspended: str | None = None  # the main task's question

    def reply(self, intent: str, question: str | None) -> None:
        if intent == "ask_luggage":
            self.do("utter_luggage")
            if question:
                self.ask(question)
        elif intent in ("exchange_rate", "join_club"):
            self.suspended = question
            if intent == "join_club" and self.slots["member"]:
                self.resume_after("utter_already_member")
            else:
                self.ask("utter_ask_email" if intent == "join_club" else "utter_ask_currency")
        elif question == "utter_ask_currency":
            self.resume_after("action_show_rate")
        elif question == "utter_ask_email":
            self.ask("utter_ask_terms")
        elif question == "utter_ask_terms":
            if intent == "affirm":
                self.resume_after("action_join_club", member=True)
            else:
                self.resume_after("utter_not_joined")
        else:
            self.book(intent, question)

    def resume_after(self, action: str, **slots: bool) -> None:
        self.do(action, **slots)
        if self.suspended:
            self.do("utter_back")
            self.ask(self.suspended)

    def book(self, intent: str, question: str | None) -> None:
        if intent in ("flight", "hotel"):
            self.ask("utter_ask_city" if intent == "flight" else "utter_ask_nights")
        elif intent in ("stop", "deny"):
            self.do("utter_not_booked")
        elif intent == "affirm":
            self.do(question.replace("utter_offer", "action_book"))
            self.do("utter_booked")
        elif "city" in self.message.entities:
            self.ask("utter_ask_date")
        else:
            kind = "flight" if "date" in self.message.entities else "hotel"
            self.do(f"action_search_{kind}s")
            self.ask(f"utter_offer_{kind}")
