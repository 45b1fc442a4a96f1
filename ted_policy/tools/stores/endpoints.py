"""Finding the tracker store that an endpoints file names."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, ContextManager

from rasa.shared.exceptions import RasaException
from rasa.shared.utils.io import YAML_VERSION
from ruamel.yaml import YAML, MappingNode, YAMLError

from ted_policy.errors import InputError
from ted_policy.support.files import read_text
from ted_policy.tools.stores.conversation import ReadingTally, Selection
from ted_policy.tools.stores.documents import open_mongo, open_redis
from ted_policy.tools.stores.logs import open_logs
from ted_policy.tools.stores.source import ConversationSource, StoreAccess
from ted_policy.tools.stores.sql import open_sql

_STORES: dict[str, Any] = {"sql": open_sql, "redis": open_redis, "mongod": open_mongo}
_SECTION = re.compile(r"""^\s*["']?(tracker_store|event_broker)["']?\s*:""", re.M)


def is_endpoints(path: Path) -> bool:
    if path.suffix.lower() not in (".yml", ".yaml") or not path.is_file():
        return False
    return path.name.startswith("endpoints") or bool(_SECTION.search(read_text(path)))


def open_endpoints(
    path: Path, selection: Selection, tally: ReadingTally
) -> ContextManager[ConversationSource]:
    """Open the file's tracker store or, where there is none, its file broker's log."""
    store = _section(path, "tracker_store")
    kind = str(store.get("store_type") or store.get("type") or "in_memory").lower()
    if kind in _STORES:
        if "host" in store:  # passed over, it would leave us reading another server
            raise InputError(f"{path}: tracker_store: Rasa takes the host as 'url', not 'host'.")
        return _STORES[kind](StoreAccess(str(path), store), selection)
    broker = _section(path, "event_broker")
    if str(broker.get("type")).lower() == "file":
        return open_logs(Path(str(broker.get("path") or "rasa_event.log")), selection, tally)
    raise InputError(
        f"{path}: names no tracker_store of type SQL, redis or mongod, and no event_broker of type "
        "file. Add one and run the bot, or read what `rasa export` writes from another store."
    )


def read_action_server(path: Path) -> dict[str, Any]:
    """Return the settings under `action_endpoint`. No other section of the file is built."""
    section = _section(path, "action_endpoint")
    if not isinstance(section.get("url"), str):
        raise InputError(f"{path}: names no action server. Give action_endpoint a 'url'.")
    return section


def _section(path: Path, name: str) -> dict[str, Any]:
    """Return one section of the file. No other is built, so their variables need not be set.

    Importing Rasa's `io` has taught ruamel to expand ${NAME}. The messages of both quote the file,
    passwords included, so neither is passed on.
    """
    yaml = YAML(typ="safe", pure=True)
    yaml.version = YAML_VERSION
    try:
        root = yaml.compose(read_text(path))
        sections = root.value if isinstance(root, MappingNode) else []
        nodes = [node for key, node in sections if key.value == name]
        if len(nodes) > 1:
            raise InputError(f"{path}, line {nodes[1].start_mark.line + 1}: a second {name}.")
        for node in nodes:
            _require_variables(node, path)
        section = yaml.constructor.construct_document(nodes[0]) if nodes else None
    except (YAMLError, RasaException, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{path}{place}: not YAML that Rasa can read.") from None
    if not isinstance(section, (dict, type(None))):
        raise InputError(f"{path}: {name} must hold keys, such as 'type'.")
    return section or {}


def _require_variables(node: Any, path: Path) -> None:
    if isinstance(node, MappingNode):
        for _, value in node.value:
            _require_variables(value, path)
    elif node.tag == "!env_var":
        for name in re.findall(r"\$\{(\w+)\}", node.value):
            if name not in os.environ:
                line = node.start_mark.line + 1
                raise InputError(
                    f"{path}, line {line}: the environment variable {name} is not set."
                )
