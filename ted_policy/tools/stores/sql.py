"""The `events` table of Rasa's SQL tracker store, in SQLite or PostgreSQL."""

from __future__ import annotations

import os
import sqlite3
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ContextManager, Iterator, Sequence
from urllib.parse import urlsplit

import sqlalchemy as sa

from ted_policy.errors import InputError
from ted_policy.tools.stores.conversation import Selection
from ted_policy.tools.stores.source import (
    CONNECT_SECONDS,
    ConversationSource,
    RawHistory,
    StoreAccess,
    json_object,
)

_TABLE = sa.table("events", *map(sa.column, ["id", "sender_id", "timestamp", "data"]))
_EVENTS = _TABLE.c
_SENDERS_A_QUERY = 2000

_SQLITE_MAGIC = b"SQLite format 3\0"
_WRITE_AHEAD = b"\2\2"  # the header's bytes 18 and 19 in that journal mode


def is_sqlite(path: Path) -> bool:
    return _header(path).startswith(_SQLITE_MAGIC)


def open_sql(access: StoreAccess, selection: Selection) -> ContextManager[ConversationSource]:
    with access.reading("SQL"):
        url = _url(access)
    if url.get_backend_name() == "sqlite":
        return open_sqlite(Path(url.database or ":memory:"), selection)
    if url.get_backend_name() != "postgresql":
        raise InputError(
            f"{access.file}: of SQL stores, only the dialects sqlite and postgresql can be read. "
            "Read what `rasa export` writes from this one."
        )
    options: dict[str, Any] = {"connect_timeout": CONNECT_SECONDS}
    if os.environ.get("POSTGRESQL_SCHEMA"):  # Rasa's own variable
        # With `login_db`, Rasa forgets that schema and writes to the default one.
        schemas = f"{os.environ['POSTGRESQL_SCHEMA']},public"
        options["options"] = f"-csearch_path={schemas}"
    with access.reading("PostgreSQL"):
        engine = sa.create_engine(
            url,
            connect_args=options,
            pool_pre_ping=True,
            execution_options={"postgresql_readonly": True},
        )
    return _open(engine, access, "PostgreSQL", selection)


def open_sqlite(path: Path, selection: Selection) -> ContextManager[ConversationSource]:
    if not path.is_file():
        raise InputError(f"{path}: no such SQLite file. Run this in the folder where Rasa runs.")
    file = path.resolve()

    def connect() -> sqlite3.Connection:
        # Even to read, SQLite would create a write-ahead log. Without one, nobody is writing.
        is_idle = _header(file)[18:20] == _WRITE_AHEAD and not Path(f"{file}-wal").exists()
        address = f"{file.as_uri()}?mode=ro&immutable={int(is_idle)}"
        connection = sqlite3.connect(address, uri=True)
        connection.text_factory = _decoded
        return connection

    engine = sa.create_engine("sqlite://", creator=connect, poolclass=sa.pool.NullPool)
    return _open(engine, StoreAccess(str(path)), "SQLite", selection)


def _url(access: StoreAccess) -> sa.engine.URL:
    address = access.text("url", "")
    if "://" in address:
        return sa.engine.make_url(address)
    server = urlsplit(f"//{address}")
    return sa.engine.URL.create(
        access.text("dialect", "sqlite"),
        username=access.text("username"),
        password=access.text("password"),
        host=server.hostname or address or None,
        port=server.port or access.number("port"),
        database=access.text("db", "rasa.db"),
        query={key: str(value) for key, value in (access.settings.get("query") or {}).items()},
    )


@contextmanager
def _open(
    engine: sa.engine.Engine, access: StoreAccess, name: str, selection: Selection
) -> Iterator[ConversationSource]:
    def rows_of(query: Any) -> list[Any]:
        with access.reading(name), engine.connect() as connection:
            return connection.execute(query).fetchall()

    with access.reading(name), engine.connect() as connection:
        columns = connection.execute(sa.select(sa.text("*")).select_from(_TABLE).limit(0)).keys()
    is_tracker = "timestamp" in columns  # the table of Rasa's SQL event broker has none

    def senders() -> list[str]:
        query = sa.select(_EVENTS.sender_id).distinct().order_by(_EVENTS.sender_id)
        if selection.senders:
            query = query.where(_EVENTS.sender_id.in_(selection.senders))
        query = query.limit(_SENDERS_A_QUERY)
        found = [sender for (sender,) in rows_of(query)]
        while found and (more := rows_of(query.where(_EVENTS.sender_id > found[-1]))):
            found.extend(sender for (sender,) in more)
        return found

    def fetch(batch: Sequence[str]) -> Iterator[RawHistory]:
        wanted = _EVENTS.sender_id.in_(batch)
        if selection.limits_time and is_tracker:
            in_period = _EVENTS.timestamp.between(selection.since, selection.until)
            active = sa.select(_EVENTS.sender_id).where(
                wanted, in_period | _EVENTS.timestamp.is_(None)
            )
            wanted = _EVENTS.sender_id.in_(active.correlate(None))
        query = sa.select(_EVENTS.sender_id, _EVENTS.id, _EVENTS.data).where(wanted)
        rows = defaultdict(list)
        for sender, number, data in rows_of(query.order_by(_EVENTS.sender_id, _EVENTS.id)):
            rows[sender].append((number, data))
        return (_history(str(sender), access.file, rows[sender], is_tracker) for sender in rows)

    try:
        yield ConversationSource(senders(), fetch)
    finally:
        engine.dispose()


def _history(
    sender: str, source: str, rows: Sequence[tuple[int, Any]], is_tracker: bool
) -> RawHistory:
    events = [json_object(data) for _, data in rows]
    if None in events:
        number, _ = rows[events.index(None)]
        return RawHistory(sender, source, [], damage=f"row {number}: not a JSON object")
    return RawHistory(sender, source, events, is_tracker)


def _header(path: Path) -> bytes:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.read(20)


def _decoded(text: bytes) -> str | bytes:
    """Leave what is not UTF-8 as bytes. SQLite's own error would end the run, and quote it."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text
