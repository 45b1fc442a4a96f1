"""A tiny bot whose files a test can replace, and what the two importers make of it."""

import warnings

from rasa.shared.importers.rasa import RasaFileImporter

from benchmarks.importer import read_bot
from ted_policy import FastImporter

DOMAIN = """version: "3.1"
intents: [greet, inform]
entities: [city]
slots:
  city: {type: text, mappings: [{type: custom}]}
responses:
  utter_greet:
  - text: Grüß dich
"""
STORIES = """version: "3.1"
stories:
- story: café
  steps:
  - intent: inform
    entities:
    - city: Zürich

  - action: utter_greet
"""


def story_with(step):
    return f'version: "3.1"\nstories:\n- story: s\n  steps:\n  - intent: greet\n  - {step}\n'


def write_bot(folder, files):
    for name, content in {"domain.yml": DOMAIN, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def outcome(kind, bot):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = read_bot(kind, bot).comparable()
        except Exception as error:
            result = {"error": type(error), "message": str(error)}
    return {**result, "warnings": {str(w.message) for w in caught if w.category is UserWarning}}


def same_outcome(bot):
    ours = outcome(FastImporter, bot)
    assert ours == outcome(RasaFileImporter, bot)
    return ours
