import json
import os

import pytest

from ted_policy.importing import cache
from ted_policy.importing.cache import parse_cached

PADDING = "#" * cache.MIN_CHARACTERS
TEXT = f"a: [1, 1.0, true, null, '1', é]\n{PADDING}"
DOCUMENT = {"a": [1, 1.0, True, None, "1", "é"]}


def test_the_same_content_is_parsed_once_and_kept_as_json(cache_folder, monkeypatch):
    parse_cached(TEXT, "one.yml")["a"].clear()  # Rasa changes the documents that it is given
    monkeypatch.delattr(cache, "parse_plain")
    assert repr(parse_cached(TEXT, "renamed.yml")) == repr(DOCUMENT)
    (entry,) = cache_folder.iterdir()
    assert json.loads(entry.read_text().splitlines()[1]) == DOCUMENT


def test_other_content_or_other_code_misses(cache_folder, monkeypatch):
    parse_cached(TEXT, "file.yml")
    assert list(parse_cached(TEXT.replace("a:", "b:"), "file.yml")) == ["b"]
    monkeypatch.setattr(cache, "_reader_identity", lambda: b"a later version")
    parse_cached(TEXT, "file.yml")
    assert len(list(cache_folder.iterdir())) == 3


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-3], lambda data: data.replace(b"true", b"1234")],
)
def test_a_damaged_entry_is_replaced(damage, cache_folder):
    parse_cached(TEXT, "file.yml")
    (entry,) = cache_folder.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert parse_cached(TEXT, "file.yml") == DOCUMENT
    assert entry.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_passed_over(cache_folder):
    cache_folder.parent.write_text("a file in the way")
    assert parse_cached(TEXT, "file.yml") == DOCUMENT


def test_nothing_is_written_for_a_short_file_or_with_rasas_cache_off(cache_folder, monkeypatch):
    parse_cached("a: 1", "file.yml")
    monkeypatch.setenv("RASA_MAX_CACHE_SIZE", "0")
    assert parse_cached(TEXT, "file.yml") == DOCUMENT
    assert not cache_folder.parent.exists()


def test_the_least_recently_used_entry_goes_first(cache_folder, monkeypatch):
    parse_cached(f"a: 1\n{PADDING}", "file.yml")
    (first,) = cache_folder.iterdir()
    parse_cached(f"a: 2\n{PADDING}", "file.yml")
    (second,) = set(cache_folder.iterdir()) - {first}
    os.utime(first, (1, 1))
    os.utime(second, (2, 2))
    monkeypatch.setattr(cache, "MAX_BYTES", 2 * first.stat().st_size)
    parse_cached(f"a: 1\n{PADDING}", "file.yml")
    parse_cached(f"a: 3\n{PADDING}", "file.yml")
    assert first.exists() and not second.exists()
