"""The classes that Rasa loads, and the reading of its trackers."""
