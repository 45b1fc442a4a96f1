"""Replaying stories through trained bots, and scoring and comparing the results."""
