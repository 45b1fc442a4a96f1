"""A shop with two tasks behind one login, and its conversations as Rasa logs them."""

from tests.tools.evaluate.bots import write_yaml
from tests.tools.stores.samples import START

CUSTOM = [{"type": "custom"}]
QUESTIONS = ["ask_pin", "ask_item", "confirm", "confirm_close", "ask_name"]
STATEMENTS = ["hello", "done", "stopped", "hours", "wrong", "default", "refund", "pardon"]
DOMAIN = {
    "version": "3.1",
    "intents": ["greet", "buy", "close", "track", "inform", "affirm", "deny", "hours", "refund"],
    "entities": ["pin", "item", {"town": {"roles": ["to"], "groups": ["one"]}}],
    "slots": {
        "login": {"type": "categorical", "values": ["ok", "bad", "yes"], "mappings": CUSTOM},
        "item": {"type": "text", "mappings": [{"type": "from_entity", "entity": "item"}]},
        "stocked": {"type": "bool", "initial_value": True, "mappings": CUSTOM},
        "price": {"type": "float", "max_value": 80, "mappings": CUSTOM},
        "basket": {"type": "list", "mappings": CUSTOM},
        "name": {"type": "any", "mappings": CUSTOM},
    },
    "forms": {"name_form": {"required_slots": ["name"]}},
    "actions": ["action_login", "action_buy", "action_close", "action_track"],
    "responses": {
        f"utter_{name}": [{"text": name + "?" * (name in QUESTIONS)}]
        for name in QUESTIONS + STATEMENTS
    },
}
LOGIN = "utter_ask_pin /inform:pin action_login login=ok"
BUY = f"/buy {LOGIN} utter_ask_item /inform:item utter_confirm"
STORIES = {
    "buy": f"/greet utter_hello {BUY} /affirm action_buy utter_done",
    "decline": f"{BUY} /deny utter_stopped",
    "close": f"/close {LOGIN} utter_confirm_close /affirm action_close",
    "track": "/track utter_ask_pin",
}
RULES = {"hours": "/hours utter_hours", "pardon": "/nlu_fallback utter_pardon"}


def write_shop(folder):
    def step(word):
        name, is_set, value = word.partition("=")
        if word.startswith("/"):
            intent, _, entity = word[1:].partition(":")
            return {"intent": intent, **({"entities": [{entity: "x"}]} if entity else {})}
        return {"slot_was_set": [{name: value}]} if is_set else {"action": word}

    def items(kind, scripts):
        return [{kind: name, "steps": [*map(step, s.split())]} for name, s in scripts.items()]

    write_yaml(folder / "domain.yml", DOMAIN)
    data = {"stories": items("story", STORIES), "rules": items("rule", RULES)}
    write_yaml(folder / "data" / "stories.yml", {"version": "3.1", **data})
    return folder


def logged(script, text="my secret", value="private", start=START):
    """`/intent:entity@confidence`, `slot=x`, `loop=x`, `action@confidence`, `say`, `!kind`, and
    `FALLBACK`. The bot listens before each message, and at the end."""

    def action(name, **fields):
        return {"event": "action", "name": name, **fields}

    def events(word):
        word, _, confidence = word.partition("@")
        name, is_set, setting = word.partition("=")
        if word.startswith("/"):
            intent, _, entity = word[1:].partition(":")
            parsed = {
                "intent": {"name": intent, "confidence": float(confidence or 1)},
                "entities": [{"entity": entity, "value": value}] * bool(entity),
                "intent_ranking": [{"name": intent}, {"name": "buy"}],
            }
            filled = [{"event": "slot", "name": "item", "value": value}] * (entity == "item")
            message = {"event": "user", "text": text, "parse_data": parsed}
            return [action("action_listen"), message, *filled]
        if word == "FALLBACK":
            return [action("action_default_fallback", confidence=0.3), {"event": "rewind"}]
        if word == "say" or word.startswith("!"):
            return [{"event": "bot", "text": "So."} if word == "say" else {"event": word[1:]}]
        if is_set and name == "loop":
            return [{"event": "active_loop", "name": setting or None}]
        if is_set:
            return [{"event": "slot", "name": name, "value": setting}]
        return [action(word, confidence=float(confidence or 1))]

    session = [action("action_session_start"), {"event": "session_started"}]
    session += [event for word in [*script.split(), "action_listen"] for event in events(word)]
    return [{**event, "timestamp": start + second} for second, event in enumerate(session)]


def as_texts(events, *texts):
    """The messages get these texts in turn, and count as text."""
    texts, changed = iter(texts), []
    for event in events:
        changed.append(event)
        if event["event"] == "user":
            event["text"] = next(texts)
            changed.append({"event": "user_featurization", "use_text_for_featurization": True})
    return changed
