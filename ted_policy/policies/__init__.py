"""The classes that Rasa loads, and their settings."""
