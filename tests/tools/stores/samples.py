"""Small conversations, and the ways in which Rasa stores them."""

import asyncio
import json
import sqlite3
from contextlib import closing

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import (
    ActionExecuted,
    ActiveLoop,
    SessionStarted,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.tools.stores.conversation import Selection
from ted_policy.tools.stores.reader import open_conversations

START = 1704067200.0  # 2024-01-01T00:00Z


def chat(*turns, start=START):
    """One session, an event a second. A turn lists `/intent`, actions, `slot=x` and `loop=x`."""

    def event(word):
        if word.startswith("/"):
            return UserUttered(f"{word} café", {"name": word[1:], "confidence": 1.0})
        name, is_set, value = word.partition("=")
        if is_set:
            return ActiveLoop(value) if name == "loop" else SlotSet(name, value)
        return ActionExecuted(word)

    events = [event("action_session_start"), SessionStarted(), event("action_listen")]
    for turn in turns or [["/greet", "utter_hello"]]:
        events += map(event, [*turn, "action_listen"])
    return [{**e.as_dict(), "timestamp": start + second} for second, e in enumerate(events)]


def read(path, **selection):
    """Each sender's events, and the tally."""
    with open_conversations(path, Selection(**selection)) as reader:
        found = [(conversation.sender, conversation.events) for conversation in reader]
    assert len(dict(found)) == len(found) == reader.tally.read
    return dict(found), reader.tally


def of(sender, events):
    return [{"sender_id": sender, **event} for event in events]


def write_lines(path, records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def write_sqlite(path, conversations):
    """Unlike Rasa's store, this writes damaged events too."""
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(
            "CREATE TABLE events (id INTEGER PRIMARY KEY, sender_id, timestamp, data)"
        )
        for sender, events in conversations.items():
            rows = [(sender, event.get("timestamp"), json.dumps(event)) for event in events]
            connection.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?)", rows)
    return path


def fill(store, sessions):
    """As a bot does: it retrieves a sender's latest session, adds to it and saves it."""

    async def save():
        for sender, events in sessions:
            tracker = await store.retrieve(sender) or DialogueStateTracker(sender, [])
            for event in DialogueStateTracker.from_dict(
                sender, events, Domain.empty().slots
            ).events:
                tracker.update(event)
            await store.save(tracker)

    loop = asyncio.new_event_loop()
    with closing(loop):
        loop.run_until_complete(save())
