"""The REDP hotel and restaurant dialogues (Vlasov, Drissner-Schmid and Nichol, 2018)."""

from __future__ import annotations

from ted_policy.corpora.dialogue import TEST, TRAIN
from ted_policy.corpora.markdown.bot import convert_bot
from ted_policy.corpora.markdown.kinds import DOMAIN_NAME
from ted_policy.corpora.markdown.sections import read_sections
from ted_policy.corpora.markdown.stories import is_stories
from ted_policy.corpora.project.contents import Project
from ted_policy.corpora.source import Source, SourcePath
from ted_policy.errors import InputError

# The authors' folder also holds single stories for plots, which belong to neither split.
_SPLITS = {
    "hotel_happy.md": TRAIN,
    "restaurant_happy.md": TRAIN,
    "simulated_hotel_train.md": TRAIN,
    "simulated_restaurant_train.md": TRAIN,
    "simulated_hotel_test.md": TEST,
}


def read_redp(source: SourcePath, mode: str | None) -> Project:
    with Source(source, inner_archives=False) as tree:
        names = [file.path.name for file in tree.files]
        for name in _SPLITS:
            if names.count(name) != 1:
                fault = "is there more than once" if name in names else "is missing"
                raise InputError(f"{source}: not the REDP data set: {name} {fault}.")
        if not tree.find(DOMAIN_NAME):
            raise InputError(f"{source}: domain.yml, with the authors' slot settings, is missing.")
        for file in tree.files:
            if file.path.name in _SPLITS and not is_stories(read_sections(file)):
                raise InputError(f"{file.name}: holds no stories.")
        return convert_bot(tree, Project("redp", mode or ""), lambda path: _SPLITS.get(path.name))
