"""Plays test cases through the whole live bot: what `ted-policy test` runs."""
