"""Importing this readies the process from which `watch` forks its trainings."""

from __future__ import annotations

import gc

from ted_policy.rasa_io.output import quiet_rasa

quiet_rasa()

import rasa.engine.recipes.default_components  # noqa: E402, F401

import ted_policy.rasa_io.graph_training  # noqa: E402, F401

gc.freeze()  # a fork then shares these pages, and its collections pass over them
