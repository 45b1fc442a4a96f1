import json
import shutil

import pytest

from tests.release.json_keys import assert_pinned
from tests.tools.review.shop import logged
from tests.tools.stores.samples import write_sqlite

HOSTILE = "</script><img src=x onerror=alert(1)>\x1b[2J"
CONVERSATIONS = {
    **{f"anna{n}": logged("/greet utter_hello /inform FALLBACK", HOSTILE) for n in range(3)},
    **{f"bert{n}": logged("/greet FALLBACK") for n in range(4)},  # an older model's
    "cleo": logged("/greet utter_hello /nlu_fallback FALLBACK"),
    "dirk": logged("/greet utter_hello"),
    "damaged": [{"event": "action"}],
}


@pytest.fixture
def cafe(our_archive, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(our_archive.parent.parent, tmp_path / "cafe"))
    write_sqlite(tmp_path / "cafe" / "rasa.db", CONVERSATIONS)
    store = "tracker_store: {type: SQL, dialect: sqlite, db: rasa.db}"
    (tmp_path / "cafe" / "endpoints.yml").write_text(store, encoding="utf-8")
    return tmp_path / "cafe"


def test_the_bots_store_is_reviewed_and_the_drafts_pass_check(cafe, command):
    status, found, _ = command("review", "--json", "--out", "data/new.yml", "--html", "r.html")
    assert status == 0
    totals = [found[key] for key in ("conversations", "with_story_gaps", "with_nlu_failures")]
    assert (totals, found["skipped"]) == ([9, 7, 1], {"damaged": 1})
    (gap,), (closed,), (_,) = found["gaps"], found["closed"], found["nlu"]
    assert (gap["place"]["intent"], gap["conversations"], gap["still_fails"]) == ("inform", 3, True)
    assert (closed["conversations"], closed["now"], closed["draft"]) == (4, "utter_hello", None)
    assert_pinned("review", found)

    assert found["written"] == ["data/new.yml", "tests/test_new.yml"]
    for file in found["written"]:
        assert (cafe / file).read_text(encoding="utf-8").count("- story:") == 1
        assert "anna" not in (cafe / file).read_text(encoding="utf-8")
    _, checked, _ = command("check", "--json")
    assert not [
        f for f in checked["findings"] if "new.yml" in f["file"] and f["severity"] != "note"
    ]

    page = (cafe / "r.html").read_text(encoding="utf-8")
    data = json.loads(page.partition('type="application/json">')[2].partition("</script>")[0])
    (hello,) = [n for n, arrow in enumerate(data["arrows"]) if arrow["reply"] == ["utter_hello"]]
    assert data["weights"] == {str(hello): 5} and data["marks"][0]["arrows"] == [hello]


def test_a_model_without_our_policy_is_reviewed_on_the_bots_files(
    cafe, command, memorising_archive
):
    status, out, _ = command("review", "-m", memorising_archive, "--top", "1")
    assert status == 0 and "\x1b" not in out
    assert "1. /inform, which is in no story: 3 conversations (33.3%)" in out
    assert "no story has the intent 'inform'" in out and "still fails" in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out data/stories.yml", "data/stories.yml: exists"),
        ("--out tests/stories.yml", "tests/test_stories.yml: exists"),
        ("--out drafts.txt", "end in .yml"),
        ("--html rasa.db", "must end in .html"),
        ("--test-cases data/stories.yml", "exists"),
        ("-s nothing.db", "no such file"),
        ("--sender nobody", "holds no conversation"),
    ],
)
def test_bad_input_changes_nothing(cafe, command, flags, message):
    def files():
        return {file: file.read_bytes() for file in cafe.rglob("*") if file.is_file()}

    before = files()
    status, _, said = command("review", *flags.split())
    assert (status, files()) == (2, before) and message in said


FILES = ("r.html", "new.yml", "test_new.yml", "cases.yml")
WRITE_ALL = ("--html", "r.html", "--out", "new.yml", "--test-cases", "cases.yml")


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_nothing_private_is_shown_or_written_by_default(cafe, command, caplog, flags):
    _, out, said = command("review", *WRITE_ALL, *flags)
    everything = "".join(
        [str(out), said, caplog.text, *((cafe / f).read_text("utf-8") for f in FILES)]
    )
    assert "/inform" in everything
    assert [
        w
        for w in ("my secret", "onerror", "private", "anna", "cleo", "'damaged'")
        if w in everything.replace("{'damaged'", "")
    ] == []


def test_users_words_stay_text_in_files_that_only_their_owner_reads(cafe, command):
    _, out, _ = command("review", *WRITE_ALL, "--with-text")
    page = (cafe / "r.html").read_text(encoding="utf-8")
    assert "sender anna" in out and "\x1b" not in out
    assert "onerror" in page and "<img" not in page
    assert {(cafe / file).stat().st_mode & 0o777 for file in FILES} == {0o600}


def test_a_saved_conversation_passes_and_a_saved_gap_fails(cafe, command):
    assert command("review", "--sender", "dirk", "--test-cases", "dirk.yml")[0] == 0
    assert command("review", "--test-cases", "gaps.yml")[0] == 0
    assert command("test", "dirk.yml")[0] == 0
    status, out, _ = command("test", "gaps.yml")
    assert status == 1 and "expected action_default_fallback not to run" in out
