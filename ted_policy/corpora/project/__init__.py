"""Building a Rasa project, and writing its files."""
