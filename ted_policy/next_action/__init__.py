"""The policies without Rasa: stories in, a model out; a history in, a decision out."""
