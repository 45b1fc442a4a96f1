"""Everything that reads Rasa's types: events, a bot's files, model archives and trainings."""
