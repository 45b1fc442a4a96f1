"""The sixth guarantee: stories that Rasa accepts crash neither training nor a live turn."""

import asyncio
import copy
import json
import os
from random import Random

import pytest
from rasa.shared.core.events import ActionExecuted, ActiveLoop, SlotSet, UserUttered

from fitting.catalogue import Source
from fitting.playing import Player
from fitting.projects import read_project

pytestmark = pytest.mark.slow

# More rounds find more: DAMAGE_ROUNDS=5 make test
ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", "1"))
BOTS = ["booking-it", "covid-travel", "todo-list", "assistant-zh", "makecents", "internship"]
VALUES = [None, "", "x", 0, -1.5, True, [], ["a"], {"a": 1}, float("nan")]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def odd_event(domain, random):
    """Return an event that a careless builder might write, and on which Rasa's TED trains."""
    slots = [slot.name for slot in domain.slots if slot.type_name != "float"]
    entity = {"entity": random.choice([*domain.entities, "mistyped"]), "value": "x"}
    entity.update(random.choice([{}, {"role": "odd"}, {"group": "odd"}]))
    intent = {"name": random.choice([*domain.intents, "mistyped"])}
    own = ["action_restart", "action_session_start", "action_back", "action_deactivate_loop"]
    return random.choice(
        [
            UserUttered(None, intent, [entity]),
            UserUttered(None, intent),
            SlotSet(random.choice([*slots, "mistyped"]), random.choice(VALUES)),
            ActiveLoop(random.choice([*domain.form_names, None])),
            ActionExecuted(random.choice([*own, "action_default_fallback"])),
            ActionExecuted(random.choice(domain.user_actions or own)),
        ]
    )


def damage(events, domain, random):
    at = random.randrange(len(events))
    kind = random.choice(["drop", "double", "swap", "cut", "insert", "insert", "insert"])
    if kind == "insert":
        event = odd_event(domain, random)
        listening = [ActionExecuted("action_listen")] * isinstance(event, UserUttered)
        events[at:at] = [*listening, event]
    elif kind == "double":
        events.insert(at, copy.deepcopy(events[at]))
    elif kind == "swap":
        events[at - 1], events[at] = events[at], events[at - 1]
    else:
        del events[at : at + 1 if kind == "drop" else None]


@pytest.mark.parametrize("seed", range(1, ROUNDS + 1))
@pytest.mark.parametrize("name", BOTS)
def test_damaged_stories_train_and_every_message_is_handled(name, seed, shared, tmp_path):
    project, random = read_project(Source(name, "", shared / "public-bots" / name)), Random(seed)
    domain = project.bot.domain
    stories = [step for step in project.steps if type(step).__name__ == "StoryStep"]
    for story in random.choices(stories, k=2 * len(stories)):
        if story.events:
            damage(story.events, domain, random)
    player = Player(project, tmp_path / "model.tar.gz")

    async def talk():
        for turn in range(120):
            player.sender = f"user {turn // 12}"
            names = random.sample([*domain.entities, "mistyped"], random.choice([0, 0, 1]))
            entities = json.dumps(dict.fromkeys(names, "x")) if names else ""
            await player.send(f"/{random.choice(domain.intents)}{entities}")
            assert player.processor.steps, "the policies gave no action"

    asyncio.run(talk())
