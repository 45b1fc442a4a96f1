"""A decision tree: the same yes and no lead somewhere else after each question."""

# ruff: noqa: RUF012 (Program declares these as class variables)
from __future__ import annotations

from benchmarks.scripted.program import BOOL, IDLE, Program, categorical

# After each question, the next node for "yes" and for "no".
TREE = {
    "utter_ask_lights": ("utter_ask_restarted", "utter_ask_plugged_in"),
    "utter_ask_plugged_in": ("action_send_router", "utter_plug_in"),
    "utter_ask_restarted": ("ticket", "utter_try_restart"),
    "utter_try_restart": ("utter_glad", "ticket"),
    "utter_ask_far": ("utter_move_closer", "utter_ask_restarted"),
    "utter_ask_cable_new": ("ticket", "utter_change_cable"),
    "utter_offer_ticket": ("action_open_ticket", "utter_come_back"),
}
ASIDES = {"repeat": 0.6, "ask_price": 0.5, "human": 0.3, "offline": 0.2, "slow": 0.2}


class Support(Program):
    responses = {
        "utter_outage": "The network is down in your area. We are working on it.",
        "utter_ask_lights": "Are the router's lights on?",
        "utter_ask_plugged_in": "Is it plugged in?",
        "utter_plug_in": "Plug it in, and wait two minutes.",
        "utter_ask_restarted": "Have you restarted the router?",
        "utter_try_restart": "Restart it, and tell me if that helped.",
        "utter_glad": "I am glad that it works.",
        "utter_ask_connection": "Do you use Wi-Fi or a cable?",
        "utter_ask_far": "Are you far from the router?",
        "utter_move_closer": "Move closer to it.",
        "utter_ask_cable_new": "Have you tried another cable?",
        "utter_change_cable": "Please try another one.",
        "utter_offer_ticket": "Shall I ask a technician to come?",
        "utter_ticket_exists": "The technician will look at that too.",
        "utter_come_back": "Come back if it goes on.",
        "utter_price": "Repairs cost you nothing.",
    }
    custom_actions = (
        "action_check_outage",
        "action_send_router",
        "action_open_ticket",
        "action_hand_over",
    )
    slot_types = {"outage": BOOL, "has_ticket": BOOL, "connection": categorical("wifi", "cable")}
    entities = {"connection": ("wifi", "cable")}
    moves = {
        IDLE: {"offline": 5, "slow": 3, "slow+connection": 1, "ask_price": 1, "human": 0.4},
        "utter_ask_connection": {"inform+connection": 10, **ASIDES},
        **{question: {"affirm": 6, "deny": 5, **ASIDES} for question in TREE},
    }

    def reply(self, intent: str, question: str | None) -> None:
        if intent in ("repeat", "ask_price"):
            if intent == "ask_price":
                self.do("utter_price")
            if question:
                self.ask(question)
        elif intent == "human":
            self.do("action_hand_over")
        elif intent == "offline":
            self.do("action_check_outage", outage=self.chance(0.2))
            self.visit("utter_outage" if self.slots["outage"] else "utter_ask_lights")
        elif intent in ("slow", "inform"):
            nodes = {"wifi": "utter_ask_far", "cable": "utter_ask_cable_new"}
            self.ask(nodes.get(self.slots["connection"], "utter_ask_connection"))
        else:
            self.visit(TREE[question][intent == "deny"])

    def visit(self, node: str) -> None:
        if node == "ticket":
            node = "utter_ticket_exists" if self.slots["has_ticket"] else "utter_offer_ticket"
        if node in TREE:
            self.ask(node)
        elif node == "action_open_ticket":
            self.do(node, has_ticket=True)
        else:
            self.do(node)
