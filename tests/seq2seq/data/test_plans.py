import pytest
from hypothesis import given
from hypothesis import strategies as st

from ted_policy.corpora.dialogue import Span
from ted_policy.seq2seq.data.plans import Plan, delexicalise, fill, from_annotations
from ted_policy.seq2seq.data.repertoire import Repertoire
from ted_policy.seq2seq.data.text import EntityFinder


@given(
    st.lists(st.tuples(st.text("a {}\\1"), st.text("a{}\\1", min_size=1), st.sampled_from("xy")))
)
def test_a_turns_wording_and_values_give_back_its_text(pieces):
    text, spans = "", []
    for before, value, entity in pieces:
        text += before + value
        spans.append(Span(len(text) - len(value), len(text), entity, value))
    assert from_annotations(text, ["inform"], spans).text == text


def test_values_of_one_type_are_numbered():
    spans = [Span(start, start + 1, "time", "") for start in (0, 5, 8)]
    response = from_annotations("6 or 7? 6!", ["select"], spans)
    assert response.wording == "{time} or {time_2}? {time}!"
    assert response.plan.values == {"time": "6", "time_2": "7"}


def test_only_whole_values_become_placeholders_and_the_longest_wins():
    values = {"count": "7", "place": "Camera 7", "word": "time", "blank": " "}
    wording = delexicalise("7 at camera 7, 7:50 or 17, {time}", values)
    assert wording == "{count} at {place}, 7:50 or 17, {time}"


def test_a_value_is_never_read_as_a_wording():
    assert fill("{a} {{b}} {c}", {"a": "{b} \\1 {{", "b": "secret"}) == "{b} \\1 {{ {b} {c}"


@pytest.mark.parametrize(
    "wording, faults",
    [
        ("{Dish} is not ready by 5.", []),
        ("Sorry, {Dish} is not ready.", ["is a splice, though a wording has just these values"]),
        ("It is not ready.", ["omits {Dish}"]),
        ("{Dish} is not ready for {name}.", ["invents {name}"]),
        ("{Dish} is not ready for Ada.", ["invents ada"]),
        ("{Dish} is not ready by 6.", ["invents 6"]),
        ("{Dish} is ready.", ["leaves its acts' wordings at 'is ready'"]),
        ("Sorry, sorry, {Dish} is not ready.", ["leaves its acts' wordings at 'sorry ,'"]),
        ("{Dish} is not", ["leaves its acts' wordings at 'not'"]),
    ],
)
def test_the_check_of_a_reply_against_its_plan(wording, faults):
    late = ["{Dish} is not ready by 5.", "It is not ready.", "Sorry, {Dish} is not ready by 6."]
    taught = [*late, "It is not ready for {name}.", "It is not ready for Ada."]
    repertoire = Repertoire({"late": taught, "done": ["{Dish} is ready."]}, {"late": late[:1]})
    entities = EntityFinder(["ada"])
    assert repertoire.faults(wording, Plan(["late"], {"Dish": "soup"}), entities) == faults
    assert repertoire.faults(wording, Plan(["new"]), entities) == ["was never taught new"]


def test_a_bots_wordings_are_spliced_for_new_values_but_never_within_a_link():
    known = ["Hi {name}, see a.org/#/help/#top now.", "Hi, see a.org/#/help/#top now in {city}."]
    repertoire, plan = Repertoire({"x": known}, {"x": known}), Plan(["x"], {"name": "", "city": ""})

    def faults(link):
        return repertoire.faults(
            f"Hi {{name}}, see {link} now in {{city}}.", plan, EntityFinder([])
        )

    assert faults("a.org/#/help/#top") == []
    assert faults("a.org/#top") == ["garbles 'a.org/#top'"]
