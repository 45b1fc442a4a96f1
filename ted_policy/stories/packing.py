"""The training stories as one array of bytes, kept in a model so that it can explain itself."""

from __future__ import annotations

import json
import zlib
from typing import Sequence

import numpy as np

from ted_policy.stories.states import Detail, State, Story


def pack_stories(stories: Sequence[Story]) -> np.ndarray:
    numbers: dict[State, int] = {}
    details: dict[Detail, int] = {}
    rows = [
        [
            [numbers.setdefault(s, len(numbers)) for s in story.states],
            story.labels,
            story.name,
            story.file,
            [details.setdefault(detail, len(details)) for detail in story.details],
        ]
        for story in stories
    ]
    document = {
        "states": [state[:6] for state in numbers],
        "details": [[d.values, d.sets, d.changes, sorted(d.filled or ())] for d in details],
        "stories": rows,
    }
    return np.frombuffer(zlib.compress(json.dumps(document).encode(), 1), np.uint8)


def unpack_stories(packed: np.ndarray) -> list[Story]:
    document = json.loads(zlib.decompress(packed.tobytes()))
    states = [State.from_json(fields) for fields in document["states"]]
    details = [
        Detail(tuple(map(tuple, values)), tuple(sets), tuple(changes), frozenset(filled))
        for values, sets, changes, filled in document.get("details", ())
    ]
    return [
        Story(
            tuple(states[row] for row in rows),
            tuple(labels),
            name,
            file,
            tuple(details[row] for own in detail_rows for row in own),
        )
        # Format versions 1 and 2 have no details.
        for rows, labels, name, file, *detail_rows in document["stories"]
    ]
