"""The places where Rasa keeps conversations. Each is only ever read."""
