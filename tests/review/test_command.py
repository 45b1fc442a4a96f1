import json
import shutil

import pytest
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader

from tests.conversations.samples import write_sqlite
from tests.release.json_keys import assert_pinned
from tests.review.shop import logged

HOSTILE = "</script><img src=x onerror=alert(1)>\x1b[2J"
CONVERSATIONS = {
    **{f"anna{n}": logged("/greet utter_hello /inform FALLBACK", HOSTILE) for n in range(3)},
    **{f"bert{n}": logged("/greet FALLBACK") for n in range(4)},  # an older model's
    "cleo": logged("/greet utter_hello /nlu_fallback FALLBACK"),
    "dirk": logged("/greet utter_hello"),
    "damaged": [{"event": "unheard of"}],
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
    (gap,), (closed,), (nlu,) = found["gaps"], found["closed"], found["nlu"]
    assert (gap["place"]["intent"], gap["conversations"], gap["still_fails"]) == ("inform", 3, True)
    assert (closed["conversations"], closed["now"], closed["draft"]) == (4, "utter_hello", None)
    assert nlu["sender"] == "cleo"
    assert_pinned("review", found)

    assert found["written"] == ["data/new.yml", "tests/test_new.yml"]
    for file in found["written"]:
        assert len(YAMLStoryReader().read_from_file(file)) == 1
        assert "anna" not in (cafe / file).read_text(encoding="utf-8")
    _, checked, _ = command("check", "--json")
    assert not [
        f for f in checked["findings"] if "new.yml" in f["file"] and f["severity"] != "note"
    ]

    page = (cafe / "r.html").read_text(encoding="utf-8")
    data = json.loads(page.partition('type="application/json">')[2].partition("</script>")[0])
    assert HOSTILE in "".join(data["marks"][0]["text"]) and "<img" not in page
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
        ("--with-text", "needs --out"),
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
