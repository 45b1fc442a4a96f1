"""Bots from Rasa 0.x and 1.x, whose Markdown files Rasa 3 cannot read."""
