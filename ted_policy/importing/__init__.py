"""A bot's YAML files, read with the results of Rasa's own readers in a fraction of the time.

Importing this package imports Rasa.
"""

from ted_policy.importing.loading import load_domain, load_retrieval_actions, load_story_steps

__all__ = ["load_domain", "load_retrieval_actions", "load_story_steps"]
