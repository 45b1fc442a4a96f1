from hypothesis import given
from hypothesis import strategies as st

from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.nearest import StoryIndex
from ted_policy.stories.states import LISTEN, State, Story
from ted_policy.stories.wording import describe_difference
from ted_policy.tools.explain.causes import find_clash, find_gap
from ted_policy.tools.explain.flips import context_edits, edited, smallest_flip, sweeping_edits

SET = (1.0,)


def story(script, name="test"):
    """`/intent`, `+slot` or an action. The last word is the label of the last state."""
    states, slots = [State()], ()
    for word in script.split():
        if word.startswith("+"):
            slots = tuple(sorted([*slots, (word[1:], SET)]))
            states[-1] = states[-1].with_slots(slots)
        elif word.startswith("/"):
            states.append(State(LISTEN, word[1:], slots=slots))
        else:
            states.append(State(word, slots=slots))
    return Story(tuple(states[:-1]), tuple(s.action for s in states[1:]), name, f"{name}.yml")


def end_of(script):
    whole = story(script)
    return StoryStep(whole, len(whole.states) - 1)


def index(history=99, **scripts):
    return StoryIndex([story(script, name) for name, script in scripts.items()], history)


def name_value(name, value):
    return "set"


def edits_of(states, shown=()):
    return context_edits(states, 99, shown, name_value)


def each(rule):
    return lambda histories: [rule(history) for history in histories]


def test_nearest_stories_are_ranked_by_their_latest_states():
    stories = index(
        other="/x y",
        old="/a b /z q /e old",
        recent="/z q /c d /e recent",
        slot="/a b /c d /e +vip slot",
        same="/a b /c d /e same",
    )
    found = stories.nearest(story("/a b /c d /e ?").states, 9)
    names = [neighbour.step.story.name for neighbour in found]
    assert names[0] == "same" and found[0].similarity == 1 > found[1].similarity
    assert names.index("recent") < names.index("old") and "slot" in names and "other" not in names
    assert [neighbour.step.action for neighbour in found] == names


def test_a_difference_is_told_from_the_storys_side():
    plain, vip = State(LISTEN, "pay"), State(LISTEN, "pay", slots=(("vip", SET),))
    assert describe_difference(vip, plain, name_value) == "slot vip set"
    assert describe_difference(plain, vip, name_value) == "slot vip unset"
    assert describe_difference(State("utter_hi"), vip, name_value) == "utter_hi instead of /pay"


def test_conflicting_training_stories_are_named():
    cause = find_clash(index(one="/a b", two="/a c"), end_of("/a b"), "c")
    assert cause.kind == "conflict"
    assert "'one' (one.yml) has b, but 'two' (two.yml) has c" in cause.text


def test_a_test_story_can_be_one_side_of_a_conflict():
    cause = find_clash(index(two="/a c"), end_of("/a b"), "c")
    assert "'test' (test.yml) has b, but 'two' (two.yml) has c" in cause.text


def test_the_max_history_that_is_advised_is_the_least_that_works():
    scripts = {"one": "/a b /c d /e f", "two": "/a x /c d /e g"}
    here = end_of(scripts["one"])
    cause = find_clash(index(3, **scripts), here, "g")
    assert cause.kind == "max_history" and "max_history to 4 " in cause.fix
    assert find_clash(index(4, **scripts), here, "g") is None


def test_gaps():
    stories = index(one="/a b /c d")
    assert find_gap(stories, end_of("/a b"), None).kind == "not_learned"
    gap = find_gap(stories, end_of("/a b /z d"), None)
    assert gap.kind == "uncovered" and "d follows b, /z. 'one' (one.yml)" in gap.fix
    further_back = find_gap(index(one="/a b /x y /c d"), end_of("/a b /z q y /c d"), None)
    assert "d follows /z, q, y, /c." in further_back.fix
    assert "with the slots as they are here" in find_gap(stories, end_of("/a +vip b"), None).fix
    assert find_gap(stories, end_of("/a new"), None).text == "No story has the action new."


def test_a_flip_to_the_wanted_action_comes_first():
    states = story("/a +vip +card b /c ?").states
    choose = each(lambda history: "+".join(dict(history[-1].slots)))
    for kept, dropped in (("vip", "card"), ("card", "vip")):
        flip = smallest_flip(states, choose, edits_of(states), wanted=kept)
        assert flip.edit.words == f"without slot {dropped}"


def test_the_intent_is_changed_only_as_a_last_resort():
    states = story("/a +vip b /c ?").states
    resorts = sweeping_edits(states, ["a", "c"])
    flip = smallest_flip(states, each(lambda h: h[-1].intent), edits_of(states), resorts)
    assert (flip.edit.words, flip.action) == ("with /a instead of /c", "a")
    assert smallest_flip(states, each(lambda h: "same"), edits_of(states), resorts) is None


def test_each_edit_does_what_it_says():
    states = story("/a +vip b /c d /e ?").states
    edits = edits_of(states, [(("card", SET),)])
    assert {edit.words: tuple(edited(states, edit)) for edit in edits} == {
        "without slot vip": story("/a b /c d /e ?").states,
        "with slot card set": story("/a +vip b /c d /e +card ?").states,
        "without the turn /c (1 turn back)": story("/a +vip b /e ?").states,
        "without the turn /a (2 turns back)": story("/c +vip d /e ?").states,
    }


@given(st.sets(st.sampled_from(["/a", "/c", "vip", "card"]), min_size=1))
def test_a_flip_is_found_if_one_edit_is_enough(evidence):
    """The policy says yes while any of `evidence` is left."""

    def rule(history):
        seen = {f"/{state.intent}" for state in history} | set(dict(history[-1].slots))
        return "yes" if seen & evidence else "no"

    states = story("/a +vip b /c +card d /e ?").states
    edits = edits_of(states)
    flip = smallest_flip(states, each(rule), edits)
    assert (flip is None) == (len(evidence) > 1)
    assert flip is None or rule(edited(states, flip.edit)) == "no"
