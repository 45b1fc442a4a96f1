"""The importer that Rasa loads for `importers: [{name: ted_policy.FastImporter}]`."""

from __future__ import annotations

import random

from rasa.shared.core.domain import Domain, InvalidDomain
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader
from rasa.shared.core.training_data.structures import StoryGraph, StoryStep
from rasa.shared.data import get_data_files, is_nlu_file
from rasa.shared.importers.rasa import RasaFileImporter
from rasa.shared.nlu.training_data.training_data import TrainingData

from ted_policy.importing.parsing import LimitError, check_size
from ted_policy.importing.readers import (
    hides_key_behind_bom,
    is_story_file,
    read_domain,
    read_nlu_file,
    read_story_file,
)
from ted_policy.support.yaml_limits import TOO_DEEP


class FastImporter(RasaFileImporter):
    """Gives the data, warnings and errors of `RasaFileImporter`, and takes its arguments."""

    def __init__(
        self,
        config_file: str | None = None,
        domain_path: str | list[str] | None = None,
        training_data_paths: str | list[str] | None = None,
    ) -> None:
        super().__init__(config_file)  # which is left to read the config alone
        is_several = isinstance(domain_path, (list, set))
        self._domain_source = domain_path
        self._domain_paths = list(domain_path or []) if is_several else [str(domain_path)]
        self._nlu_paths = get_data_files(training_data_paths, _is_nlu_file)
        self._story_paths = get_data_files(training_data_paths, is_story_file)
        self._test_paths = get_data_files(training_data_paths, YAMLStoryReader.is_test_stories_file)

    def get_domain(self) -> Domain:
        domain = Domain.empty()
        if not self._domain_source:
            return domain
        try:
            for path in self._domain_paths:
                domain = domain.merge(read_domain(path))
        except InvalidDomain:
            # Rasa warns and goes on with an empty domain. Let it say so in its own words.
            return RasaFileImporter(domain_path=self._domain_source).get_domain()
        return domain

    def get_stories(self, exclusion_percentage: int | None = None) -> StoryGraph:
        steps = self._steps(self._story_paths)
        if exclusion_percentage and exclusion_percentage != 100:
            # As in Rasa: the global generator, and nothing is kept if the share rounds to 0.
            random.shuffle(steps)
            steps = steps[: -round(exclusion_percentage / 100 * len(steps))]
        return StoryGraph(steps)

    def get_conversation_tests(self) -> StoryGraph:
        return StoryGraph(self._steps(self._test_paths))

    def get_nlu_data(self, language: str | None = "en") -> TrainingData:
        return TrainingData().merge(*[read_nlu_file(path, language) for path in self._nlu_paths])

    def _steps(self, paths: list[str]) -> list[StoryStep]:
        domain = self.get_domain()
        return [step for path in paths for step in read_story_file(path, domain)]


def _is_nlu_file(path: str) -> bool:
    """Return whether the file holds NLU data, or raise `LimitError` if it is too large or deep.

    Rasa's test reads every data file whole, and tries it as JSON.
    """
    check_size(path)
    try:
        return is_nlu_file(path) or hides_key_behind_bom(path, "nlu", "responses")
    except RecursionError:
        raise LimitError(f"{path}: {TOO_DEEP}") from None
