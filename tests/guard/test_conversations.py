"""What the guard does with the shipped weights and no network. Each bot shows one situation."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasa.shared.core.events import (
    ActionExecuted,
    BotUttered,
    SlotSet,
    UserUtteranceReverted,
    UserUttered,
)

from ted_policy.guard.trees import load_weights
from tests.guard.chats import LOST, Replies, bot_of, from_entity
from tests.policies.bots import LISTEN, slot

CLOSE = "/close utter_q_sure"
PARCEL = "/send utter_q_weight /inform+weight utter_q_town /inform+town utter_q_post"
POST = [
    f"{CLOSE} /yes action_close",
    f"{CLOSE} /no utter_kept",
    f"{CLOSE} /hours utter_hours /yes action_close",
    f"{PARCEL} /yes utter_noted action_post",
    f"{PARCEL} /no utter_dropped",
    "/send+weight utter_q_town /inform+town utter_q_post",
    "/send utter_q_weight /stop utter_stopped",
    "/send utter_q_weight /inform+weight utter_q_town /stop utter_stopped",
    "/hours utter_hours",
    "/never_mind utter_fine",
    f"{CLOSE} /never_mind utter_fine",
    "/thanks utter_welcome utter_q_more",
    "utter_q_more /no utter_bye",
    "/trace action_trace /yes utter_will_call",
    "/pay utter_q_amount /inform+amount action_pay",
    "/remind action_remind /ring utter_bell",
]
POST_RULES = [
    "/prices utter_prices",
    "/quit utter_q_sure",
    "/survey utter_q_rate",
    "/nlu_fallback utter_q_pardon",
]


@pytest.fixture(scope="module")
def post():
    return Replies(bot_of(POST, POST_RULES, actions=["utter_q_callback", "action_other"]))


ASIDE = "/hours utter_hours"
AGAIN = "utter_q_sure"
POST_CASES = {
    # An answer needs its question: one that is still open, and the latest.
    "no question": ("/yes", LOST),
    "only a side turn before it": (f"{ASIDE} /yes", LOST),
    "answered": (f"{CLOSE} /no utter_kept /yes", LOST),
    "answered, long ago": (f"{CLOSE} /no utter_kept {ASIDE} {ASIDE} /yes", LOST),
    "replaced": (f"{CLOSE} /thanks utter_welcome utter_q_more /yes", LOST),
    "replaced by a task": (f"{CLOSE} /pay utter_q_amount /inform+amount action_pay /yes", AGAIN),
    "replaced by a rule's": (f"{CLOSE} /survey utter_q_rate /yes", AGAIN),
    "stopped": (f"{CLOSE} /stop utter_stopped /yes", LOST),
    "another task's value": ("/send utter_q_weight /inform+amount", "utter_q_weight"),
    "still open": (f"{CLOSE} {' '.join([ASIDE] * 200)} /yes", "action_close"),
    "open behind a rule": (f"{CLOSE} /prices utter_prices /yes", AGAIN),
    "open behind a pardon": (f"{CLOSE} /nlu_fallback utter_q_pardon /yes", AGAIN),
    "open behind a fallback": (f"{CLOSE} /sing utter_default /yes", AGAIN),
    "the latest of two": (f"{CLOSE} {PARCEL} /yes", "utter_noted action_post"),
    "a story that opens with its question": (
        f"{CLOSE} /thanks utter_welcome utter_q_more /no",
        "utter_bye",
    ),
    # The policy sees what the user saw.
    "asked for another task": ("/quit utter_q_sure /yes", LOST),
    "asked by a follow-up": (
        f"{ASIDE} /trace action_trace utter_q_callback /yes",
        "utter_will_call",
    ),
    # People may be people.
    "twice": (f"{ASIDE} /hours", "utter_hours"),
    "leaving in the middle": ("/send utter_q_weight /close", "utter_q_sure"),
    "stop at another question": (f"{PARCEL} /stop", "utter_stopped"),
    "a correction": (f"{PARCEL} /inform+weight", "utter_q_post"),
    "no correction of what has run": (
        "/pay utter_q_amount /inform+amount action_pay /inform+amount",
        LOST,
    ),
    "a value out of turn": ("/send utter_q_weight /inform+town", "utter_q_weight"),
    "then the missing one": (
        "/send utter_q_weight /inform+town utter_q_weight /inform+weight",
        "utter_q_post",
    ),
    "two values at once": ("/send utter_q_weight /inform+town+weight", "utter_q_post"),
    "a value resumes its task": (
        "/send utter_q_weight /thanks utter_welcome utter_q_more /inform+weight",
        "utter_q_town",
    ),
    # A reply that the stories did not begin leads to no custom action.
    "after a guess": ("/yes utter_noted", LOST),
}


@pytest.mark.parametrize("case", POST_CASES)
def test_the_post_office(post, case):
    line, reply = POST_CASES[case]
    assert post.reply(line) == reply


def external(intent):
    return ActionExecuted(LISTEN), UserUttered.create_external(intent)


def test_an_event_may_come_at_any_time_and_leaves_the_question_open(post):
    assert post.reply(CLOSE, *external("ring")) == "utter_bell"
    answer = post.bot.conversation("utter_bell /yes").events
    assert post.reply(CLOSE, *external("ring"), *answer) == AGAIN


def test_a_yes_is_no_answer_to_a_question_for_a_value(post):
    assert post.reply("/send utter_q_weight /yes") in (LOST, "utter_q_weight")


def test_a_yes_after_giving_up_closes_nothing(post):
    assert post.reply(f"{CLOSE} /never_mind utter_fine /yes") in (LOST, AGAIN)


@pytest.mark.parametrize(("text", "reply"), [("It is 9.", "action_close"), ("Got that?", LOST)])
def test_a_question_in_a_side_turn_ends_a_custom_actions_own(text, reply):
    stories = ["/close action_check /yes action_close", "/close action_check /no utter_kept", ASIDE]
    weights = load_weights()  # no intent is taken for a refusal, so only the question matters
    never = weights.leaving._replace(leaves=weights.leaving.leaves * 0 - 1)
    guard = Replies(bot_of(stories), weights._replace(leaving=never))
    answer = guard.bot.conversation("/yes").events
    assert guard.reply(f"/close action_check {ASIDE}", BotUttered(text), *answer) == reply


def test_the_builder_has_the_last_word():
    bot = bot_of(["/eat utter_q_table /find action_search", f"{CLOSE} /yes action_close", ASIDE])
    assert Replies(bot).reply("/find") is LOST
    assert Replies(bot, anywhere_intents=["find"]).reply("/find") == "action_search"
    strict = Replies(bot, strict_actions=["action_close"])
    assert strict.reply(f"{ASIDE} {CLOSE} /yes") == "action_close"
    assert strict.reply(f"{CLOSE} {ASIDE} /yes") == AGAIN


def test_requests_behind_a_greeting_need_none():
    chains = ["/maps action_maps /fares action_fares", "/bikes action_bikes", "/pets utter_no_dogs"]
    guard = Replies(bot_of([f"/hi utter_q_help {chain}" for chain in chains]))
    assert guard.reply("/fares") == "action_fares"
    assert guard.reply("/bikes action_bikes /maps") == "action_maps"
    assert guard.reply("/pets") == "utter_no_dogs"


def test_a_bot_that_comes_back_to_its_question_does_so_after_any_side_turn():
    stories = [f"{CLOSE} /joke utter_joke utter_q_sure /yes action_close", PARCEL, ASIDE]
    guard = Replies(bot_of(stories))
    assert guard.reply("/send utter_q_weight /joke") == "utter_joke utter_q_weight"
    assert guard.reply("/send utter_q_weight /hours") == "utter_hours utter_q_weight"
    assert guard.reply("/joke") == "utter_joke"


def test_a_nested_task_goes_back_to_the_one_that_it_interrupted():
    weather = "/weather utter_q_where /place utter_sunny"
    guard = Replies(bot_of([f"{CLOSE} {weather} utter_q_sure /yes action_close", weather, PARCEL]))
    line = "/send utter_q_weight /weather utter_q_where /place"
    assert guard.reply(line) == "utter_sunny utter_q_weight"
    assert guard.reply(f"{line} utter_sunny utter_q_weight /inform+weight") == "utter_q_town"
    assert guard.reply(f"{ASIDE} /weather utter_q_where /place") == "utter_sunny"


def test_a_form_goes_on_after_a_side_question_and_not_once_it_has_ended():
    forms = {"card_form": {"required_slots": []}}
    guard = Replies(bot_of(["/card card_form @card_form @ utter_ready", ASIDE], forms=forms))
    assert guard.reply("/card card_form @card_form /hours") == "utter_hours card_form"
    assert guard.reply("/card card_form @card_form /hours utter_hours card_form @") == "utter_ready"


RETRY = "/login utter_q_code /code action_login $valid=false utter_q_code"
SHOP = [
    "/buy action_stock $stock=true utter_q_buy",
    "/buy action_stock $stock=false utter_sold_out",
    "/refund action_check $valid=true action_refund",
    "/ship action_weigh $kilos=2 utter_letter",
    "/ship action_weigh $kilos=20 utter_parcel",
    "/wrap+paper $paper=red utter_nice utter_red",
    "/wrap+paper $paper=blue utter_nice utter_blue",
    "$member=true /points action_points",
    f"{RETRY} /code action_login utter_locked",
    ASIDE,
]


@pytest.fixture(scope="module")
def shop():
    slots = {name: slot("bool") for name in ("stock", "valid", "member")}
    slots.update(
        kilos=slot("float", max_value=100), paper=slot("categorical", values=["red", "blue"])
    )
    return Replies(bot_of(SHOP, ["/again action_stock ..."], slots=slots))


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("$valid=false $member=true $kilos=3 /buy action_stock $stock=true", "utter_q_buy"),
        ("/again action_stock $stock=false", "utter_sold_out"),
        ("/buy action_stock", LOST),
        (f"{ASIDE} /refund action_check $valid=true", "action_refund"),
        ("/refund action_check $valid=false", LOST),
        ("/ship action_weigh $kilos=1", "utter_letter"),
        ("/ship action_weigh $kilos=90", "utter_parcel"),
        ("/ship action_weigh $kilos=9", "utter_letter"),
        ("/ship action_weigh", LOST),
        (f"{ASIDE} $member=true /points", "action_points"),
        ("/points", LOST),
        (f"{ASIDE} /login utter_q_code /code action_login $valid=false", "utter_q_code"),
        (
            f"{RETRY} {ASIDE} /code action_login",
            "utter_locked",
        ),
    ],
)
def test_slots(shop, line, reply):
    assert shop.reply(line) == reply


def test_a_float_that_is_no_number_is_unknown(shop):
    assert shop.reply("/ship action_weigh", SlotSet("kilos", float("nan"))) is LOST


def test_a_value_that_no_branch_has_takes_none(shop):
    verdict = shop.verdict("/wrap+paper $paper=gold utter_nice")
    assert verdict.is_lost and verdict.subject == "paper"


@given(st.lists(st.booleans(), min_size=4, max_size=4), st.integers(0, 4))
def test_a_tree_is_followed_through_side_turns(tree, answers, aside_at):
    turns = [
        f"utter_q_{n} {ASIDE * (n == aside_at)} /{'yes' if a else 'no'}"
        for n, a in enumerate(answers)
    ]
    leaf = sum(answer << n for n, answer in enumerate(answers))
    wanted = "utter_q_3" if aside_at == 3 else f"action_leaf_{leaf}"  # the last answer is stale
    assert tree.reply(f"{ASIDE} /go {' '.join(turns)}") == wanted


@pytest.fixture(scope="module")
def tree():
    def story(leaf):
        turns = [f"utter_q_{n} /{'yes' if leaf >> n & 1 else 'no'}" for n in range(4)]
        return f"/go {' '.join(turns)} action_leaf_{leaf}"

    return Replies(bot_of([*map(story, range(16)), ASIDE]))


@pytest.mark.parametrize(
    ("stories", "rules", "line"),
    [
        ([], ["/no utter_ok"], f"{CLOSE} /no utter_ok /yes"),
        (["/news utter_q_sure /no utter_ok"], [], "/news utter_q_sure /yes"),
        ([], ["/card card_form @card_form"], f"{CLOSE} /card card_form @card_form @ /yes"),
        (
            [
                "/a utter_q_a /yes utter_q_b /yes action_x",
                "/a utter_q_a /no utter_q_b /yes utter_y",
            ],
            [],
            f"{ASIDE} /a utter_q_a /no utter_q_b /yes",
        ),
        (
            ["/a action_a $ok=true utter_q_a /yes action_x"],
            [],
            "/a action_a $ok=false utter_q_a /yes",
        ),
        (["/a action_a $ok=true action_x"], [], "/a action_a"),
        (
            ["/a utter_a", "/b utter_b", "/a utter_a /go action_x", "/b utter_b /go action_x"],
            [],
            "/go",
        ),
        (["/a utter_q_a /inform+code action_x"], [], "/a utter_q_a /inform"),
    ],
    ids=[
        "refused through a rule",
        "another task's question",
        "replaced by a form",
        "another earlier answer",
        "another result of a look-up",
        "no result",
        "only ever after statements",
        "a missing value",
    ],
)
def test_no_custom_action_on_a_guess(stories, rules, line):
    domain = {"slots": {"ok": slot("bool")}, "forms": {"card_form": {"required_slots": []}}}
    guard = Replies(bot_of([f"{CLOSE} /yes action_close", *stories], rules, **domain))
    assert "action_" not in (guard.reply(line) or "")


def test_an_offer_that_users_pass_over_keeps_its_own_yes():
    faqs = [f"/{name} utter_{name}" for name in ("hours", "fees", "sizes")]
    offers = {
        "/back $ok=true utter_q_label": "action_label",
        "/news utter_q_letter": "action_sign_up",
    }
    stories = [f"{offer} {turn}" for offer in offers for turn in faqs]
    stories += [f"{offer} /yes {action}" for offer, action in offers.items()]
    guard = Replies(bot_of([*faqs, *stories], slots={"ok": slot("bool")}))
    for offer, action in offers.items():
        assert guard.reply(f"{ASIDE} {offer} /yes") == action
    assert guard.reply(f"$ok=true {ASIDE} /yes") is LOST


ORDER = "/track utter_q_order /inform+order $order=1 action_track"


def test_a_custom_action_needs_the_value_that_its_stories_ask_for_or_have():
    stories = [
        f"{ORDER} /pay utter_q_card /back action_check",
        "/back utter_q_order /inform+order $order=1 action_check",
        "/pay utter_q_card /yes utter_paid",
    ]
    guard = Replies(
        bot_of([*stories, f"{ORDER} /back action_check", ASIDE], slots={"order": slot("text")})
    )
    assert guard.reply("/pay utter_q_card /back") == "utter_q_order"
    assert guard.reply(f"{ASIDE} {ORDER} /pay utter_q_card /back") == "action_check"


def test_a_request_made_twice_is_no_question_to_come_back_to():
    once = "/balance utter_q_pin /inform+pin action_balance"
    stories = [
        f"{CLOSE} /joke utter_joke utter_q_sure /yes action_close",
        f"{once} /balance action_balance {ASIDE} /balance action_balance",
    ]
    guard = Replies(bot_of(stories))
    assert guard.reply(f"{once} /joke") == "utter_joke"


@pytest.mark.parametrize(
    ("stories", "line", "reply"),
    [
        ([], "/send utter_q_weight /hours", "utter_hours utter_q_weight"),
        ([], f"{CLOSE} /hours", "utter_hours"),
        pytest.param(
            ["/send utter_q_weight /joke utter_joke /inform+weight utter_q_town"],
            "/send utter_q_weight /hours",
            "utter_hours",
            marks=pytest.mark.xfail(reason="one story is too little for the ranker to see a habit"),
        ),
    ],
    ids=["a value, by default", "nothing else", "unless stories do not"],
)
def test_what_is_asked_again_after_a_side_question_that_no_story_has_there(stories, line, reply):
    common = [PARCEL, f"{CLOSE} /yes action_close", ASIDE, "/joke utter_joke"]
    assert Replies(bot_of([*common, *stories])).reply(line) == reply


def test_a_form_goes_on_after_a_side_answer_with_a_question_mark():
    forms = {name: {"required_slots": []} for name in ("a_form", "b_form")}
    stories = ["/a a_form @a_form /help utter_q_help a_form", "/b b_form @b_form"]
    guard = Replies(bot_of([*stories, "/help utter_q_help"], forms=forms))
    assert guard.verdict("/b b_form @b_form /help utter_q_help").action == "b_form"


def test_a_follow_up_that_another_story_has_belongs_to_its_trigger():
    guard = Replies(bot_of(["/a utter_sorry action_x", "/b action_b utter_done"]))
    follow_up = ActionExecuted("utter_sorry", policy="followup_action")
    assert guard.reply("/b action_b", follow_up) == "utter_done"


def test_what_one_form_shows_holds_for_another():
    stop = "/a a_form @a_form /stop utter_q_go_on /yes a_form"
    forms = {name: {"required_slots": []} for name in ("a_form", "b_form")}
    guard = Replies(bot_of([stop, "/b b_form @b_form", "/hi utter_q_help"], forms=forms))

    def action(line):
        return guard.verdict(f"/b b_form @b_form {line}").action

    assert action("/stop") == "utter_q_go_on"
    assert action("/stop utter_q_go_on /yes") == "b_form"
    assert action("/hi utter_q_help /inform") == "b_form"


# Properties, over conversations that follow the guard's own replies.

WORDS = sorted({word for story in POST for word in story.split() if word[0] == "/"})
MESSAGES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8)


def converse(guard, messages):
    line = ""
    for message in messages:
        reply = guard.reply(f"{line} {message}")
        yield f"{line} {message}", reply
        if reply is not LOST:
            line = f"{line} {message} {reply}"


@pytest.fixture(scope="module")
def larger():
    unrelated = ["/gift utter_q_colour /pick utter_wrapped", "/a utter_a /b utter_b /c utter_c"]
    return Replies(bot_of([*POST, *unrelated], POST_RULES))


@given(MESSAGES)
def test_an_unrelated_story_changes_no_decision(post, larger, messages):
    for line, reply in converse(post, messages):
        assert larger.reply(line) == reply, line


NAMES = {}


def opaque(line):
    """Only Rasa's prefixes, its own intent and the question marks stay."""

    def hide(match):
        prefix, name = match[1] or "", match[2]
        hidden = NAMES.setdefault(match[0], f"{len(NAMES)}x")
        return match[0] if name == "nlu_fallback" else f"{prefix}{hidden}"

    return re.sub(r"(utter_q_|utter_|action_)?(\w+)", hide, line)


@pytest.fixture(scope="module")
def nameless():
    return Replies(bot_of(list(map(opaque, POST)), list(map(opaque, POST_RULES))))


@given(MESSAGES)
def test_with_opaque_names_no_other_custom_action_runs(post, nameless, messages):
    for line, reply in converse(post, messages):
        hidden = (nameless.reply(opaque(line)) or "").split()
        custom = {action for action in hidden if action.startswith("action_")}
        assert custom <= {*opaque(reply or "").split()}, line


@given(MESSAGES)
def test_an_account_is_closed_only_on_a_yes_to_the_latest_question(post, messages):
    for line, reply in converse(post, messages):
        if reply and "action_close" in reply:
            *_, since = line.split("utter_q_")
            assert re.fullmatch(r"sure( /hours utter_hours)* /yes", since), line


@given(st.lists(st.tuples(st.sampled_from(POST), st.integers(1, 8)), max_size=6))
def test_what_was_asked_before_changes_no_answer(cuts):
    bot = bot_of(POST)
    guard = Replies(bot)
    for line, length in cuts:
        states = bot.session(f"{CLOSE} {line}")[:length]
        used, new = (own.decide(own.read(states)) for own in (guard.guard, Replies(bot).guard))
        assert (used.action, used.odds) == (new.action, new.odds)


def test_a_request_is_its_own_task_even_if_its_action_also_follows_an_answer():
    stories = [
        "/track utter_q_order /inform+order action_track",
        "/track+order action_track",
        "/pay utter_q_else",
        "/hours utter_hours /pay utter_q_else /track+order action_track",
    ]
    guard = Replies(bot_of(stories))
    assert guard.reply("/pay utter_q_else /track+order") == "action_track"
    assert guard.reply("/pay utter_q_else /inform+order") is LOST


def test_a_value_that_a_story_confirms_unchecked_is_corrected_without_the_login():
    stories = ["/buy+size action_log_in utter_q_buy /yes action_buy"]
    stories += ["/buy action_log_in utter_q_size /inform+size utter_q_buy /yes action_buy"]
    guard = Replies(bot_of(stories))
    assert guard.reply("/buy+size=s action_log_in utter_q_buy /inform+size=m") == "utter_q_buy"


def test_branches_that_meet_again_share_a_response_but_no_custom_action():
    paid, due = "/bill action_load $due=false utter_paid", "/bill action_load $due=true utter_due"
    stories = [f"{due} utter_q_more /no utter_bye", f"{due} utter_q_more /yes action_link"]
    guard = Replies(bot_of([f"{paid} utter_q_more", *stories], slots={"due": slot("bool")}))
    assert guard.reply(f"{paid} utter_q_more /no") == "utter_bye"
    assert guard.reply(f"{paid} utter_q_more /yes") is LOST


def test_a_fallback_does_not_uncover_a_request_that_was_made_during_a_pause(post):
    _, request = post.bot.conversation("/trace").events
    undone = [
        *post.bot.conversation("/yes action_default_fallback").events,
        UserUtteranceReverted(),
    ]
    assert post.verdict(ASIDE, request, *undone).action == LISTEN


def test_a_yes_that_is_taken_for_a_request_still_needs_its_question():
    others = ["/no utter_kept", "/hours utter_hours", "/fees utter_fees"]
    bot = bot_of([f"{CLOSE} {turn}" for turn in ["/yes action_close", *others]])
    roles = bot.graph().roles
    assert ("utter_q_sure", "yes", False) in roles.bound
    assert Replies(bot).reply(f"{CLOSE} /no utter_kept /yes") is LOST


def test_questions_that_lead_to_each_other_are_not_skipped_for_ever():
    circle = "/go utter_q_a /inform+a utter_q_b /inform+b utter_q_a /inform+a utter_q_b"
    guard = Replies(bot_of([circle, "/go+a utter_q_b /inform+b utter_q_a", ASIDE]))
    assert guard.reply(f"{ASIDE} /go+a+b") in ("utter_q_a", "utter_q_b")


def test_a_strict_action_needs_its_question_even_if_every_intent_is_taken_for_a_request():
    weights = load_weights()
    always = weights.request._replace(leaves=weights.request.leaves * 0 + 1)
    turns = ["/yes action_close", "/no utter_kept", "/hours utter_hours"]
    bot = bot_of([f"{CLOSE} {turn}" for turn in turns])
    guard = Replies(bot, weights._replace(request=always), strict_actions=["action_close"])
    assert guard.reply(f"{CLOSE} /yes") == "action_close"
    assert guard.reply(f"{CLOSE} /no utter_kept /yes") != "action_close"
    assert guard.reply("/yes") is LOST


def test_a_question_within_a_task_binds_even_if_every_intent_is_taken_for_a_request():
    weights = load_weights()
    always = weights.request._replace(leaves=weights.request.leaves * 0 + 1)
    asked = "/send utter_q_town /inform+town utter_q_post"
    turns = ["/yes action_post", "/no utter_kept", "/later utter_noted"]
    menu = [f"/greet utter_q_help /{name} action_{name}" for name in ("trace", "bill", "stock")]
    bot = bot_of([*(f"{asked} {turn}" for turn in turns), *menu])
    guard = Replies(bot, weights._replace(request=always))
    assert guard.reply(f"{asked} /yes") == "action_post"
    assert guard.reply(f"{asked} /no utter_kept /yes") != "action_post"
    assert guard.reply("/yes") is LOST
    assert guard.guard.graph.roles.bound == {("utter_q_post", "yes", False)}


def test_an_answer_that_brings_a_further_value_is_not_asked_for_again():
    stories = [
        "/fly+seats utter_q_day /inform+day action_search",
        "/fly utter_q_seats /inform+seats utter_q_day /inform+day action_search",
        "/fly utter_q_seats /inform+seats+day action_search",
    ]
    bot = bot_of(stories, slots={name: from_entity(name) for name in ("day", "seats")})
    guard = Replies(bot).guard
    for line, changed in (("/fly utter_q_day", set()), ("/fly+seats=2 utter_q_day", {"seats"})):
        here = guard.read(bot.session(f"{line} /inform+day+seats=3")).situation
        there = next(
            e for e in guard.graph.edges_after("/inform") if e.situation.prompt == "utter_q_day"
        )
        assert guard.guarantees.changed(here, there.situation) == changed
