"""Rules and a form mixed with stories: rules start and submit the form, and answer FAQs."""

# ruff: noqa: RUF012 (Program declares these as class variables)
from __future__ import annotations

from benchmarks.scripted.program import BOOL, IDLE, UNFEATURIZED, Program

FORM = "appointment_form"
FAQS = {"ask_hours": 0.6, "ask_address": 0.5}
IN_FORM = {"ask_why": 1, "ask_cost": 0.8, "stop": 1, **FAQS}


class Clinic(Program):
    responses = {
        "utter_ask_doctor": "Which doctor would you like to see?",
        "utter_ask_day": "Which day suits you?",
        "utter_why": "I need that to find you a time.",
        "utter_cost": "A visit is free if you are insured.",
        "utter_ask_continue": "Do you still want an appointment?",
        "utter_good": "Good.",
        "utter_offer": "There is a time free on {day}. Shall I take it?",
        "utter_offer_waiting_list": "That day is full. I can put you on the waiting list.",
        "utter_booked": "See you then.",
        "utter_all_right": "All right.",
        "utter_ask_same_medicine": "Is it the same medicine as last time?",
        "utter_see_doctor": "A doctor must see you for a new medicine.",
        "utter_ready_tomorrow": "Your prescription will be ready tomorrow.",
        "utter_ask_call": "I am sorry. Shall someone call you?",
        "utter_hours": "We are open from eight to six.",
        "utter_address": "We are at 3 Mill Lane.",
    }
    custom_actions = (
        "action_find_time",
        "action_book",
        "action_join_waiting_list",
        "action_renew",
        "action_request_call",
    )
    slot_types = {"doctor": UNFEATURIZED, "day": UNFEATURIZED, "time_found": BOOL}
    entities = {"doctor": ("Okafor", "Lindqvist"), "day": ("Monday", "Thursday")}
    forms = {FORM: ("doctor", "day")}
    faq_rules = {"ask_hours": "utter_hours", "ask_address": "utter_address"}
    rules = (
        {
            "rule": "start the form",
            "steps": [{"intent": "appointment"}, {"action": FORM}, {"active_loop": FORM}],
            "wait_for_user_input": False,
        },
        {
            "rule": "submit the form",
            "condition": [{"active_loop": FORM}],
            "steps": [{"action": FORM}, {"active_loop": None}, {"action": "action_find_time"}],
            "wait_for_user_input": False,
        },
        {"rule": "offer a call", "steps": [{"intent": "complain"}, {"action": "utter_ask_call"}]},
    )
    moves = {
        IDLE: {
            "appointment": 4,
            "appointment+doctor": 1,
            "prescription": 2.5,
            "complain": 1.5,
            "ask_cost": 1,
            **FAQS,
        },
        "utter_ask_doctor": {"inform+doctor": 7, "inform+doctor+day": 2, **IN_FORM},
        "utter_ask_day": {"inform+day": 8, "inform+doctor": 0.5, **IN_FORM},
        "utter_ask_continue": {"affirm": 1, "deny": 1},
        "utter_offer": {"affirm": 6, "deny": 2, "ask_cost": 0.8, **FAQS},
        "utter_offer_waiting_list": {"affirm": 5, "deny": 3, **FAQS},
        "utter_ask_same_medicine": {"affirm": 5, "deny": 3, "appointment": 0.5, **FAQS},
        "utter_ask_call": {"affirm": 5, "deny": 3, **FAQS},
    }

    def reply(self, intent: str, question: str | None) -> None:
        if intent in ("appointment", "inform"):
            self.fill_form()
        elif intent in ("ask_why", "ask_cost"):
            self.do(intent.replace("ask", "utter"))
            if self.form:
                self.fill_form()
            elif question:
                self.ask(question)
        elif intent == "stop":
            self.ask("utter_ask_continue")
        elif intent == "prescription":
            self.ask("utter_ask_same_medicine")
        elif intent == "complain":
            self.ask("utter_ask_call")
        elif intent == "affirm":
            self.accept(question)
        elif question == "utter_ask_same_medicine":
            self.do("utter_see_doctor")
        else:
            if self.form:
                self.leave_form()
            self.do("utter_all_right")

    def fill_form(self) -> None:
        if self.run_form(FORM):  # the doctor is kept for the next appointment
            self.do("action_find_time", time_found=self.chance(0.65), day=None)
            self.ask("utter_offer" if self.slots["time_found"] else "utter_offer_waiting_list")

    def accept(self, question: str | None) -> None:
        if question == "utter_ask_continue":
            self.do("utter_good")
            self.fill_form()
        elif question == "utter_offer":
            self.do("action_book")
            self.do("utter_booked")
        elif question == "utter_offer_waiting_list":
            self.do("action_join_waiting_list")
        elif question == "utter_ask_same_medicine":
            self.do("action_renew")
            self.do("utter_ready_tomorrow")
        else:
            self.do("action_request_call")
