"""Scoring, comparing and explaining trained bots."""
