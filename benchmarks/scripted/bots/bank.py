"""Gates and retries: a task waits for the login, which allows three attempts."""

# ruff: noqa: RUF012 (Program declares these as class variables)
from __future__ import annotations

from benchmarks.scripted.program import BOOL, IDLE, UNFEATURIZED, Program, categorical

ATTEMPTS = 3
ASIDES = {"ask_fees": 0.8, "stop": 0.5}


class Bank(Program):
    responses = {
        "utter_ask_pin": "Please enter your PIN.",
        "utter_wrong_pin": "That PIN is wrong.",
        "utter_locked": "Your account is locked. Please call us.",
        "utter_logged_in": "You are logged in.",
        "utter_logged_out": "You are logged out.",
        "utter_ask_amount": "How much do you want to send?",
        "utter_too_much": "Your balance does not cover that.",
        "utter_confirm_transfer": "Shall I send {amount}?",
        "utter_sent": "The money is on its way.",
        "utter_confirm_block": "A blocked card cannot be used again. Shall I block it?",
        "utter_blocked": "Your card is blocked.",
        "utter_stopped": "All right, I have changed nothing.",
        "utter_fees": "Transfers and new cards are free.",
    }
    custom_actions = (
        "action_check_pin",
        "action_log_out",
        "action_show_balance",
        "action_check_funds",
        "action_transfer",
        "action_block_card",
    )
    slot_types = {
        "login": categorical("ok", "failed", "locked"),
        "covered": BOOL,
        "pin": UNFEATURIZED,
        "amount": UNFEATURIZED,
    }
    entities = {"pin": ("1234", "9071"), "amount": ("20", "150", "900")}
    moves = {
        IDLE: {"balance": 3, "transfer": 3, "block_card": 2, "ask_fees": 1, "log_out": 0.7},
        "utter_ask_pin": {"inform+pin": 10, "balance": 0.4, "transfer": 0.4, **ASIDES},
        "utter_ask_amount": {"inform+amount": 8, **ASIDES},
        "utter_confirm_transfer": {"affirm": 6, "deny": 1.5, "inform+amount": 1, "ask_fees": 0.8},
        "utter_confirm_block": {"affirm": 6, "deny": 2, "balance": 0.5, "ask_fees": 0.8},
    }
    requests = (1, 4)

    task = ""
    failures = 0

    def reply(self, intent: str, question: str | None) -> None:
        if intent == "ask_fees":
            self.do("utter_fees")
            if question:
                self.ask(question)
        elif intent in ("stop", "deny"):
            self.do("utter_stopped")
        elif intent == "log_out":
            self.do("action_log_out", login="locked" if self.failures == ATTEMPTS else None)
            self.do("utter_logged_out")
        elif intent in ("balance", "transfer", "block_card"):
            self.task = intent
            self.pass_gate()
        elif question == "utter_ask_pin":
            self.check_pin()
        elif intent == "inform":
            self.do("action_check_funds", covered=self.chance(0.7))
            if self.slots["covered"]:
                self.ask("utter_confirm_transfer")
            else:
                self.do("utter_too_much")
                self.ask("utter_ask_amount")
        elif question == "utter_confirm_transfer":
            self.do("action_transfer")
            self.do("utter_sent")
        else:
            self.do("action_block_card")
            self.do("utter_blocked")

    def check_pin(self) -> None:
        self.failures = 0 if self.chance(0.3 if self.failures else 0.7) else self.failures + 1
        login = {0: "ok", ATTEMPTS: "locked"}.get(self.failures, "failed")
        self.do("action_check_pin", login=login)
        if login != "locked":
            self.do("utter_logged_in" if login == "ok" else "utter_wrong_pin")
        self.pass_gate()

    def pass_gate(self) -> None:
        if self.slots["login"] == "locked":
            self.do("utter_locked")
        elif self.slots["login"] != "ok":
            self.ask("utter_ask_pin")
        elif self.task == "balance":
            self.do("action_show_balance")
        else:
            self.ask("utter_ask_amount" if self.task == "transfer" else "utter_confirm_block")
