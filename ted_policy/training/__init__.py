"""Batching, the training loop, stopping and calibration. Nothing here knows about Rasa."""
