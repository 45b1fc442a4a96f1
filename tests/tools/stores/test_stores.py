"""Each store is filled by Rasa's own class, and read with an account that cannot write."""

import json
import socket
import sqlite3
import traceback
from contextlib import closing, contextmanager

import pymongo
import pytest
import sqlalchemy
from rasa.core.brokers.file import FileEventBroker
from rasa.core.tracker_store import (
    InMemoryTrackerStore,
    MongoTrackerStore,
    RedisTrackerStore,
    SQLTrackerStore,
)
from rasa.shared.core.domain import Domain
from redis import Redis

from ted_policy.errors import InputError
from ted_policy.tools.stores.reader import open_conversations
from tests.tools.stores import servers
from tests.tools.stores.samples import START, chat, fill, read, write_sqlite
from tests.tools.stores.servers import HOST

pytestmark = pytest.mark.slow

ADMIN, PASSWORD = "adm1n-word", "s3cret@/wörd"
DAY = 86400
SESSIONS = [
    ("zoë", chat()),
    ("42", chat(["/hours", "utter_hours"], start=START + 2)),
    ("o'neil *", chat(start=START + DAY)),
    ("zoë", chat(["/order", "utter_small"], ["/thank"], start=START + 2 * DAY)),
]
STORED = {**dict(SESSIONS), "zoë": SESSIONS[0][1] + SESSIONS[3][1]}
DAMAGED_ROW = "INSERT INTO events (id, sender_id, type_name, data) VALUES (999, 'eve', 'user', '{')"


@contextmanager
def sqlite(folder):
    store = SQLTrackerStore(Domain.empty(), db=str(folder / "my bot?.db"))
    fill(store, SESSIONS)
    store.engine.execute(DAMAGED_ROW)
    (folder / "my bot?.db").chmod(0o444)
    yield {"type": "SQL", "db": str(folder / "my bot?.db")}


@contextmanager
def postgresql(folder):
    with servers.postgresql(ADMIN) as port:
        place = {"dialect": "postgresql", "port": port, "db": "bot", "login_db": "postgres"}
        store = SQLTrackerStore(
            Domain.empty(), host=HOST, username="admin", password=ADMIN, **place
        )
        fill(store, SESSIONS)
        with store.engine.begin() as connection:
            connection.execute(DAMAGED_ROW)
            connection.execute("CREATE USER reader PASSWORD %s", PASSWORD)
            connection.execute("GRANT SELECT ON events TO reader")
        store.engine.dispose()
        yield {"type": "SQL", "url": HOST, **place}


@contextmanager
def redis(folder):
    with servers.redis_server(ADMIN) as port:
        place = {"port": port, "db": 1, "key_prefix": "cafe"}
        store = RedisTrackerStore(Domain.empty(), HOST, password=ADMIN, **place)
        fill(store, SESSIONS)
        store.red.mset({"cafe:tracker:eve": "{", "tracker:of another bot": "{"})
        rights = ["on", f">{PASSWORD}", "~*", "+@read", "+select"]
        store.red.execute_command("ACL", "SETUSER", "reader", *rights)
        yield {"type": "redis", "url": HOST, **place}


@contextmanager
def mongodb(folder):
    with servers.mongodb() as port:
        url, place = f"mongodb://{HOST}:{port}", {"db": "bot", "collection": "chats"}
        with pymongo.MongoClient(url) as client:
            client.admin.command("createUser", "admin", pwd=ADMIN, roles=["root"])
        store = MongoTrackerStore(Domain.empty(), url, username="admin", password=ADMIN, **place)
        with store.client as client:
            fill(store, SESSIONS)
            store.conversations.insert_one({"sender_id": "eve", "events": [7]})
            store.conversations.update_one({"sender_id": "42"}, {"$set": {"sender_id": 42}})
            roles = [{"role": "read", "db": "bot"}]
            client.admin.command("createUser", "reader", pwd=PASSWORD, roles=roles)
        yield {"type": "mongod", "url": url, **place}


@pytest.fixture(scope="module", params=[sqlite, postgresql, redis, mongodb])
def store(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("store")) as settings:
        yield settings


@pytest.fixture
def endpoints(tmp_path, monkeypatch):
    """Writes the file. Its password is a variable, and another section has one that is not set."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STORE_PASSWORD", PASSWORD)
    monkeypatch.setattr("ted_policy.tools.stores.reader.BATCH", 2)
    monkeypatch.setattr("ted_policy.tools.stores.sql._SENDERS_A_QUERY", 3)

    def write(settings):
        settings = {"username": "reader", "password": "${STORE_PASSWORD}", **settings}
        lines = [f"  {key}: {value}" for key, value in settings.items()]
        text = "\n".join(["nlg:", "  url: ${NOT_SET}", "tracker_store:", *lines])
        (tmp_path / "endpoints.yml").write_text(text, encoding="utf-8")
        return tmp_path / "endpoints.yml"

    return write


def failure(path):
    """The message, which must be one line. Not even a traceback may hold the password."""
    with pytest.raises(InputError) as caught:
        read(path)
    shown = "".join(traceback.format_exception(caught.type, caught.value, caught.tb))
    assert "s3cret" not in shown and "wörd" not in shown and "\n" not in str(caught.value)
    return str(caught.value)


def test_every_session_is_read_and_the_damaged_sender_is_counted(store, endpoints):
    found, tally = read(endpoints(store))
    assert found == STORED
    assert (tally.skipped, tally.noted) == ({"damaged": 1}, {})
    assert "sender 'eve'" in tally.first["damaged"]
    with open_conversations(endpoints(store)) as reader:
        assert reader.total == 4


def test_senders_and_whole_sessions_are_selected(store, endpoints):
    path = endpoints(store)
    found, _ = read(path, senders=["42", "o'neil *", "nobody"])
    assert found == dict(SESSIONS[1:3])
    assert read(path, since=START + DAY + 4)[0] == dict(SESSIONS[2:])
    assert read(path, until=START + 2)[0] == dict(SESSIONS[:1])
    with pytest.raises(InputError, match="no conversation of these senders"):
        read(path, senders=["zo"])


@pytest.mark.parametrize("store", [postgresql, redis, mongodb], indirect=True)
def test_a_wrong_password_is_refused_and_not_shown(store, endpoints):
    message = failure(endpoints({**store, "password": "s3cret-but-wrong"}))
    assert "authentication failed" in message.lower() or "invalid username-password" in message


@pytest.mark.parametrize("store", [postgresql], indirect=True)
def test_postgresql_by_url_and_in_a_schema(store, endpoints, monkeypatch):
    url = f"postgresql://admin:{ADMIN}@{HOST}:{store['port']}/bot"
    monkeypatch.setenv("POSTGRESQL_SCHEMA", "cafe")
    path = endpoints({"type": "sql", "url": url})
    assert read(path)[0] == STORED  # with `login_db`, Rasa writes outside the schema

    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.pool.NullPool)
    engine.execute("CREATE SCHEMA cafe")
    fill(SQLTrackerStore(Domain.empty(), host=url), SESSIONS[:1])
    assert read(path)[0] == dict(SESSIONS[:1])


@pytest.mark.parametrize(
    "settings",
    [
        {"type": "sql", "dialect": "postgresql", "url": f"{HOST}:PORT"},
        {"type": "redis", "url": HOST, "port": "PORT"},
        {"type": "mongod", "url": f"mongodb://{HOST}:PORT"},
    ],
)
@pytest.mark.parametrize("listens", [False, True])
def test_a_server_that_is_down_or_never_answers(endpoints, monkeypatch, settings, listens):
    monkeypatch.setattr("ted_policy.tools.stores.source.CONNECT_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind((HOST, 0))
        if listens:
            silent.listen()
        port = str(silent.getsockname()[1])
        message = failure(endpoints(json.loads(json.dumps(settings).replace("PORT", port))))
    assert "store cannot be read" in message and (listens or "refused" in message)


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"type": "mongod", "url": f"mongodb://me:s3cret/wörd@{HOST}"}, "MongoDB store"),
        ({"type": "sql", "url": f"postgresql://{HOST}:s3cret/?password=s3cret"}, "'***'"),
        ({"type": "sql", "url": "postgresql://me:s3cret@${NO_HOST}"}, "NO_HOST is not set"),
        ({"type": "sql", "password": '"s3cret'}, "line 6: not YAML"),
        ({"type": "sql", "dialect": "oracle"}, "only the dialects sqlite and postgresql"),
        ({"type": "sql"}, "rasa.db: no such SQLite file"),
        ({"type": "redis", "port": "${STORE_PASSWORD}"}, "'port' must be a whole number"),
        ({"type": "redis", "host": HOST}, "as 'url', not 'host'"),
        ({"type": "dynamo"}, "names no tracker_store of type"),
    ],
)
def test_bad_settings_are_named_and_nothing_is_created(endpoints, tmp_path, settings, cause):
    assert cause in failure(endpoints(settings))
    assert [file.name for file in tmp_path.iterdir()] == ["endpoints.yml"]


def test_without_a_store_the_file_brokers_log_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    broker = FileEventBroker()
    fill(InMemoryTrackerStore(Domain.empty(), broker), SESSIONS)
    handler = broker.event_logger.handlers.pop()
    handler.close()
    (tmp_path / "endpoints.yml").write_text("event_broker:\n  type: file\n")
    assert read(tmp_path / "endpoints.yml")[0] == STORED


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_sqlite_is_left_as_it_was_and_a_bot_can_write_meanwhile(tmp_path, monkeypatch, journal):
    monkeypatch.setattr("ted_policy.tools.stores.reader.BATCH", 2)
    path = write_sqlite(tmp_path / "no suffix", STORED)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA journal_mode={journal}")
    before = path.read_bytes()
    assert read(path)[0] == STORED
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before

    with open_conversations(path) as reader, closing(sqlite3.connect(path, timeout=0)) as bot:
        conversations = iter(reader)
        next(conversations)
        with bot:
            bot.execute("DELETE FROM events WHERE sender_id = 'zoë'")
        assert [conversation.sender for conversation in conversations] == ["o'neil *"]


def test_a_sqlite_file_that_is_cut_short_or_of_another_program(tmp_path):
    path = write_sqlite(tmp_path / "cut.db", STORED)
    path.write_bytes(path.read_bytes()[:5000])
    assert "cut.db: the SQLite store cannot be read: database disk image" in failure(path)
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE songs (title)")
    assert "no such table: events" in failure(tmp_path / "other.db")


def test_a_redis_cluster_is_read(endpoints):
    with servers.redis_cluster(PASSWORD) as port:
        client = Redis(HOST, port, password=PASSWORD)
        for sender, events in SESSIONS[:3]:
            client.set(f"tracker:{sender}", json.dumps({"events": events}))
        settings = {"type": "redis", "url": HOST, "port": port, "username": "default"}
        assert read(endpoints(settings))[0] == dict(SESSIONS[:3])


def test_a_row_that_is_not_utf8_costs_one_sender_and_is_not_quoted(tmp_path):
    path = tmp_path / "rasa.db"
    write_sqlite(path, dict(SESSIONS[:2]))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(
            "UPDATE events SET data = CAST(? AS TEXT) WHERE id = 1", [b'{"a": "PIN \xe4"}']
        )
    found, tally = read(path)
    assert found == dict(SESSIONS[1:2]) and "PIN" not in "".join(tally.sentences())


def test_an_event_of_an_unknown_kind_is_left_out_of_a_conversation_that_stays(tmp_path):
    sender, events = SESSIONS[0]
    write_sqlite(
        tmp_path / "rasa.db",
        {sender: [*events[:3], {"event": "own", "timestamp": events[2]["timestamp"]}, *events[3:]]},
    )
    found, tally = read(tmp_path / "rasa.db")
    assert (found, tally.noted) == ({sender: events}, {"unknown": 1})
