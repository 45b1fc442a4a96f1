"""Scoring responses against a corpus's own."""
