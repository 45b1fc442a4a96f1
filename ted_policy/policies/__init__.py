"""The classes that Rasa loads."""
