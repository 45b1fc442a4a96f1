"""The training stories as one array of bytes, kept in a model so that it can explain itself."""

from __future__ import annotations

import json
import zlib
from typing import Sequence

import numpy as np

from ted_policy.stories.states import State, Story


def pack_stories(stories: Sequence[Story]) -> np.ndarray:
    numbers: dict[State, int] = {}
    rows = [
        [
            [numbers.setdefault(s, len(numbers)) for s in story.states],
            story.labels,
            story.name,
            story.file,
        ]
        for story in stories
    ]
    document = json.dumps({"states": [state[:-1] for state in numbers], "stories": rows})
    return np.frombuffer(zlib.compress(document.encode(), 1), np.uint8)


def unpack_stories(packed: np.ndarray) -> list[Story]:
    document = json.loads(zlib.decompress(packed.tobytes()))
    states = [State.from_json(fields) for fields in document["states"]]
    return [
        Story(tuple(states[row] for row in rows), tuple(labels), name, file)
        for rows, labels, name, file in document["stories"]
    ]
