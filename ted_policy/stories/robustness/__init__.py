"""Staying on the story, and knowing when no story applies."""
