"""FAQs and two small tasks, all in stories, chained into long conversations."""

# ruff: noqa: RUF012 (Program declares these as class variables)
from __future__ import annotations

from benchmarks.scripted.program import BOOL, IDLE, TEXT, Program

ANSWERS = {
    "ask_shipping": ["utter_shipping"],
    "ask_payment": ["utter_payment"],
    "ask_warranty": ["utter_warranty"],
    "ask_sizes": ["utter_sizes", "utter_size_chart"],
    "ask_gift_wrap": ["utter_gift_wrap"],
    "ask_stores": ["action_list_stores"],
    "ask_offers": ["action_list_offers", "utter_offers_end"],
    "ask_contact": ["utter_contact"],
}
FAQS = {intent: 3 / (rank + 2) for rank, intent in enumerate(ANSWERS)}
ASIDES = {intent: weight / 3 for intent, weight in FAQS.items()}


class Shop(Program):
    responses = {
        "utter_shipping": "We ship within three days.",
        "utter_payment": "We take cards and bank transfers.",
        "utter_warranty": "Something broke? Everything has two years of warranty.",
        "utter_sizes": "Our sizes run from XS to XXL.",
        "utter_size_chart": "The chart is at example.com/chart?unit=cm.",
        "utter_gift_wrap": "We wrap gifts for free.",
        "utter_offers_end": "These offers end on Sunday.",
        "utter_contact": "Write to help@example.com.",
        "utter_ask_order": "What is your order number?",
        "utter_offer_label": "You can send it back. Would you like a label?",
        "utter_too_late": "That order is too old to return.",
        "utter_offer_newsletter": "Our newsletter has the new arrivals. Shall I sign you up?",
        "utter_done": "Done.",
        "utter_no_problem": "No problem.",
    }
    custom_actions = (
        "action_list_stores",
        "action_list_offers",
        "action_track",
        "action_check_return",
        "action_send_label",
        "action_subscribe",
    )
    slot_types = {"order": TEXT, "returnable": BOOL}
    entities = {"order": ("A-1041", "B-2210")}
    moves = {
        IDLE: {**FAQS, "track": 1.2, "track+order": 0.4, "send_back": 1.2, "ask_news": 0.8},
        "utter_ask_order": {"inform+order": 10, **ASIDES},
        "utter_offer_label": {"affirm": 6, "deny": 2, **ASIDES},
        "utter_offer_newsletter": {"affirm": 3, "deny": 3, **ASIDES},
    }
    requests = (4, 9)

    task = ""

    def reply(self, intent: str, question: str | None) -> None:
        if intent in ANSWERS:
            for action in ANSWERS[intent]:
                self.do(action)
            if question == "utter_ask_order":  # an offer that the user passes over is dropped
                self.ask(question)
        elif intent == "ask_news":
            self.ask("utter_offer_newsletter")
        elif intent == "deny":
            self.do("utter_no_problem")
        elif intent == "affirm":
            self.do("action_send_label" if question == "utter_offer_label" else "action_subscribe")
            self.do("utter_done")
        else:
            self.task = self.task if intent == "inform" else intent
            self.look_up_order()

    def look_up_order(self) -> None:
        if not self.slots["order"]:
            self.ask("utter_ask_order")
        elif self.task == "track":
            self.do("action_track")
        else:
            self.do("action_check_return", returnable=self.chance(0.7))
            if self.slots["returnable"]:
                self.ask("utter_offer_label")
            else:
                self.do("utter_too_late")
