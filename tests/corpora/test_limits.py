import gzip
import io
import json
import random
import shutil
import tarfile
import tracemalloc
import zipfile

import pytest

from ted_policy.corpora import archives, convert, source
from ted_policy.errors import InputError
from tests.corpora.samples import DATA, SOURCES, contents


def refused(format, path, out, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            convert(format, path, out)
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()
    assert not out.exists()


def zipped(name, data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


def test_zip_that_expands_hugely(tmp_path, out):
    bomb, path = zipped("train.json", bytes(65 << 20)), tmp_path / "a.zip"
    for data in (bomb, zipped("inner.zip", bomb)):
        path.write_bytes(data)
        refused("m2m", path, out, "expands to more than 64 MB")
    path.write_bytes(bomb.replace((65 << 20).to_bytes(4, "little"), (99).to_bytes(4, "little")))
    refused("m2m", path, out, "not a whole, readable zip")


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE])
def test_tar_header_that_claims_gigabytes(kind, tmp_path, out):
    header = tarfile.TarInfo("train.json")
    header.size, header.type = 4 << 30, kind
    (tmp_path / "a.tgz").write_bytes(gzip.compress(header.tobuf(tarfile.USTAR_FORMAT)))
    refused("m2m", tmp_path / "a.tgz", out, "expands to more than")


def test_archives_within_archives(tmp_path, out):
    (tmp_path / "a.zip").write_bytes(zipped("b.zip", zipped("c.zip", zipped("train.json", "[]"))))
    refused("m2m", tmp_path / "a.zip", out, "nested more than 2 deep")


def test_too_many_or_too_large_files(tmp_path, out, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    path = shutil.make_archive(str(tmp_path / "a"), "zip", DATA / "m2m")
    refused("m2m", path, out, "more than 2 files")
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 100)
    refused("m2m", DATA / "m2m", out, "dev.json: is larger than the limit")


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("m2m", "train.json", "[" * 100_000),
        ("multiwoz", "data.json", '{"a":' * 100_000),
        ("markdown", "data/stories.md", "## s\n- a\n* b" + '{"a":' * 100_000),
        ("markdown", "data/stories.md", "## s\n- a\n* b" + '{"a":' * 200 + "1" + "}" * 200),
        ("markdown", "domain.yml", "[" * 100_000),
        ("markdown", "domain.yml", "".join(f"k{n}: &{n + 1} [*{n}]\n" for n in range(100))),
    ],
    ids=range(6),
)
def test_deep_nesting(name, file, text, copy, out):
    path = copy(name)
    (path / file).write_text(text)
    refused(name, path, out, f"{file}.* nested")


def test_yaml_alias_bomb(copy, out):
    levels = [f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]" for n in range(12)]
    path = copy("markdown")
    (path / "domain.yml").write_text("\n".join(["intents: &k0 [a]", *levels]))
    refused("markdown", path, out, "aliases repeat more than 5,000,000 values")
    (path / "domain.yml").write_text("intents: &a [*a]")
    refused("markdown", path, out, "domain.yml, line 1: the alias .a contains itself")


def test_a_value_at_the_limit_of_depth_is_written(copy, out):
    path = copy("markdown")
    (path / "data/stories.md").write_text('## s\n* b\n- slot{"a":' + "[" * 99 + "]" * 99 + "}")
    convert("markdown", path, out)
    assert b"- " * 98 + b"[]" in b"".join(contents(out).values())


PIECES = b'{ } [ ] " : , - * # > <!-- \\ud800 \x00 \xff \t \n OR null 1e999 / & !!set ( ) @'.split(
    b" "
)
VALUES = [None, True, -1, 2.5, "", " ", "\ud800", "a/b", "[x](y", [], [[]], [None], {}, {"": {}}]


def mutate_bytes(data, rng):
    start = rng.randrange(len(data))
    rest = rng.choice([data[start:], data[start + rng.randrange(12) :], b""])
    return data[:start] + rng.choice(PIECES) + rest


def mutate_json(data, rng):
    document = json.loads(data)
    places, pending = [], [document]
    while pending:
        node = pending.pop()
        if isinstance(node, (dict, list)):
            keys = list(node) if isinstance(node, dict) else range(len(node))
            places += [(node, key) for key in keys]
            pending += [node[key] for key in keys]
    node, key = rng.choice(places)
    node[key] = rng.choice(VALUES)
    if rng.random() < 0.2:
        del node[key]
    return json.dumps(document).encode()


def converts_or_is_refused(format, path, out):
    try:
        convert(format, path, out, force=True)
    except InputError as error:
        assert str(path) in str(error)
        return False
    return True


@pytest.mark.parametrize("name", SOURCES)
def test_fuzzed_files_convert_or_are_refused(name, copy, out, rounds=60):
    rng, path, outcomes = random.Random(name), copy(name), set()
    files = contents(path)
    for file in rng.choices(list(files), [len(data) for data in files.values()], k=rounds):
        mutate = mutate_json if file.endswith(".json") and rng.random() < 0.8 else mutate_bytes
        (path / file).write_bytes(mutate(files[file], rng))
        outcomes.add(converts_or_is_refused(SOURCES[name], path, out))
        (path / file).write_bytes(files[file])
    assert outcomes == {True, False}


@pytest.mark.parametrize("kind", ["zip", "gztar", "bztar", "xztar"])
def test_fuzzed_archives_never_convert_to_something_else(kind, tmp_path, out, rounds=30):
    convert("m2m", DATA / "m2m", tmp_path / "expected")
    rng = random.Random(kind)
    path = tmp_path / shutil.make_archive(str(tmp_path / "a"), kind, DATA / "m2m")
    whole = path.read_bytes()
    for _ in range(rounds):
        path.write_bytes(mutate_bytes(whole, rng))
        if converts_or_is_refused("m2m", path, out):
            assert contents(out) == contents(tmp_path / "expected")
