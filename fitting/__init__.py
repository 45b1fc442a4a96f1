"""Fits the guard's weights across many bots, and measures them on bots that were left out."""
