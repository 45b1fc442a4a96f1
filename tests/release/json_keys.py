"""The keys of the commands' JSON, which surface.txt pins as `json COMMAND PATH`."""

from pathlib import Path

PINNED = Path(__file__).with_name("surface.txt")
# Objects whose keys are a user's names, or counts of whatever occurred.
OPEN = {
    *("skipped", "kinds", "verdicts", "training_verdicts", "domain_changes", "notes"),
    *("nlu_guesses", "story_files", "substitutions"),
}


def paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from paths(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield path + key
            if key not in OPEN:
                yield from paths(item, f"{path}{key}.")


def assert_pinned(command, document):
    start = f"json {command} "
    pinned = {line for line in PINNED.read_text().splitlines() if line.startswith(start)}
    found = {start + path for path in paths(document)}
    assert sorted(pinned - found) == [], "users' programs depend on these"
