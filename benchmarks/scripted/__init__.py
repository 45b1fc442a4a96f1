"""Bots whose right behaviour is a short program, learned from stories of a random user."""
