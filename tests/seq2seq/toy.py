"""A task small enough to learn in seconds: repeat a colour, then recall the name given earlier."""

from ted_policy.seq2seq.data.dataset import Dataset, Utterance
from ted_policy.seq2seq.settings import Settings

NAMES = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo"]
COLOURS = ["red", "green", "blue"]
TINY = {"width": 32, "feed_forward": 32, "heads": 2, "layers": 1}


def talk(*texts):
    return [Utterance(("user", "system")[n % 2], text) for n, text in enumerate(texts)]


def dialogue(name, colour):
    return talk(f"I am {name}", "Which colour?", f"{colour} please", f"It is {colour}, {name}.")


def dataset(names=NAMES):
    every = [dialogue(name, colour) for name in names for colour in COLOURS]
    values = frozenset(value.lower() for value in names + COLOURS)
    return Dataset({"train": every, "dev": every[::4], "test": every}, values, values)


def settings(**changes):
    quick = {"learning_rate": 0.02, "warmup_steps": 10, "epochs": 120, "dropout": 0.0}
    return Settings(**{**TINY, **quick, **changes})
