import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ted_policy.errors import InputError
from ted_policy.tools.stores.reader import open_conversations
from tests.tools.stores.samples import START, chat, of, read, write_lines, write_sqlite

ANN = chat(["/greet", "utter_hello"], ["/order", "size=small", "utter_small"])
ZOE = chat(start=START + 0.5)
BOTH = {"ann": ANN, "zoë": ZOE}
LOG = sorted(of("ann", ANN) + of("zoë", ZOE), key=lambda event: event["timestamp"])
TRACKERS = [{"sender_id": sender, "events": events} for sender, events in BOTH.items()]


def lines(records):
    return "\n\n".join(json.dumps(record, ensure_ascii=False) for record in records)


@pytest.mark.parametrize(
    "encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.parametrize("layout", [lines, json.dumps, lambda all: json.dumps(all, indent=1)])
@pytest.mark.parametrize("records", [LOG, TRACKERS])
def test_each_layout_reads_alike(tmp_path, records, layout, encoding, newline):
    (tmp_path / "chats").write_bytes(layout(records).replace("\n", newline).encode(encoding))
    found, tally = read(tmp_path / "chats")
    assert found == BOTH and tally.sentences() == []


def test_a_pipe_is_read():
    out, into = os.pipe()
    with open(out, "rb"):
        with open(into, "w", encoding="utf-8") as pipe:
            json.dump(TRACKERS[1], pipe, indent=1)
        assert read(Path(f"/dev/fd/{out}"))[0] == {"zoë": ZOE}


@given(st.permutations(LOG), st.lists(st.sampled_from(LOG)), st.integers(0, len(LOG)))
def test_events_in_any_order_and_repeated_across_files(tmp_path, shuffled, again, cut):
    write_lines(tmp_path / "events.log", shuffled[:cut])
    write_lines(tmp_path / "events.log.1", again + shuffled[cut:])
    found, tally = read(tmp_path)
    assert found == BOTH and not tally.skipped
    assert tally.noted["repeats"] == len({event["sender_id"] for event in again})


def test_a_coarse_clock_loses_no_real_event(tmp_path):
    events = chat(["/order", "size=a", "size=b", "size=a"], ["/thank", "utter_welcome"])
    events = [{**event, "timestamp": START + (n > 7)} for n, event in enumerate(events)]
    for written in (events, events * 2, events[::-1]):
        found, tally = read(write_lines(tmp_path / "ann.log", written))
        assert found == {"ann": events} and tally.noted["unchecked"] == 1


def test_a_tracker_keeps_its_order_when_a_clock_steps_back(tmp_path):
    events = ANN[:6] + [{**event, "timestamp": event["timestamp"] - 99} for event in ANN[6:]]
    found, tally = read(write_lines(tmp_path / "ann.json", [{"events": events}]))
    assert found == {"ann": events} and tally.noted == {"unchecked": 1}


def test_events_without_timestamps_are_neither_sorted_nor_selected(tmp_path):
    undated = [{**event, "timestamp": None} for event in ANN]
    path = write_lines(tmp_path / "a.log", of("ann", undated) + of("zoë", ZOE))
    found, tally = read(path)
    assert found["ann"] == undated and tally.noted == {"unchecked": 1}
    found, tally = read(path, since=START)
    assert list(found) == ["zoë"] and tally.skipped == {"undated": 1}


def test_a_session_starts_with_its_metadata(tmp_path):
    metadata = {"event": "slot", "name": "session_started_metadata", "timestamp": START + 99}
    second = [metadata, *chat(start=START + 100)]
    path = write_lines(tmp_path / "ann.log", ANN + second)
    with open_conversations(path) as reader:
        assert [conversation.sessions() for conversation in reader] == [[ANN, second]]
    assert read(path, since=START + 50)[0] == {"ann": second}


def test_a_tracker_saved_twice_counts_once_but_an_edited_one_stands_apart(tmp_path):
    edited = [*ANN[:-2], {**ANN[-2], "name": "utter_large"}]
    for name, events in {"early": ANN[:6], "late": ANN, "same": ANN, "what-if": edited}.items():
        write_lines(tmp_path / f"{name}.json", [{"sender_id": "ann", "events": events}])
    with open_conversations(tmp_path) as reader:
        assert [conversation.events for conversation in reader] == [ANN, edited]
    assert reader.tally.skipped == {"copy": 2}


def test_a_line_cut_short_costs_its_conversation_and_no_other(tmp_path):
    written = [json.dumps(event) for event in LOG + of("bob", ANN[2:]) + of("idle", ANN[:3])]
    written[7] = written[7][:40]
    (tmp_path / "a.log").write_text("\n".join(['stamp": 1}', *written]))
    (tmp_path / "b.log").write_bytes(lines(of("max", ANN * 20)).encode() + b"\xe9")
    found, tally = read(tmp_path)
    assert found == {"ann": ANN, "bob": ANN[2:]}
    assert tally.skipped == {"damaged": 1, "unreadable": 2, "empty": 1}
    assert "sender 'zoë', line 9, column" in tally.first["damaged"]
    assert tally.noted == {"partial": 1}


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "holds no conversation"),
        ("[]", "holds no conversation"),
        ("[1]", "item 1: neither a tracker nor an event"),
        ('{"events": null}', "include_events=ALL"),
        ('{"events": [{"event": "slot"}]}', "event 1: not a Rasa event"),
        ('{"events": [{"event": "action"}]}', "event 1: not a Rasa event"),
        ('{"events": [{}]}', "event 1: not a Rasa event"),
        ('{"event": "user", "parse_data": {"intent": "greet"}}', "not a Rasa event"),
        ('{"event": "user", "parse_data": {"entities": [{}]}}', "not a Rasa event"),
        ('{"event": "reminder", "date_time": "soon"}', "not a Rasa event"),
        ('{"event": "user", "parse_data": {}}', "in which nothing happened: 1"),
        ('{"events": []}\n\n{"events"', "line 3, column 10: not valid JSON"),
        ('{\n"events": [\n}', "line 3, column 1: not valid JSON"),
        pytest.param("[" * 100_000, "line 1: not usable JSON", id="deep"),
    ],
)
def test_a_bad_export_is_named(tmp_path, text, cause):
    (tmp_path / "chat.json").write_text(text)
    with pytest.raises(InputError, match=f"chat.json.*{cause}"):
        read(tmp_path / "chat.json")


@pytest.mark.parametrize("kind", ["log", "sqlite"])
def test_conversations_are_not_kept(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("ted_policy.tools.stores.reader.BATCH", 5)
    events = [{**event, "metadata": {"padding": "x" * 2000}} for event in ZOE]
    senders = dict.fromkeys(map(str, range(500)), events)
    if kind == "log":
        path = write_lines(tmp_path / "a", [e for name in senders for e in of(name, events)])
    else:
        path = write_sqlite(tmp_path / "a", senders)
    tracemalloc.start()
    with open_conversations(path) as reader:
        count = sum(1 for _ in reader)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 500 and peak < path.stat().st_size / 4


def test_reading_imports_no_tensorflow():
    program = "import sys, ted_policy.tools.stores.reader; sys.exit('tensorflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
