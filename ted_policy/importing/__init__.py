"""`FastImporter`, which reads a bot's YAML with Rasa's own results in a fraction of the time."""
