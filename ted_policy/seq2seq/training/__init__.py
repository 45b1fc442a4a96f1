"""Training a generator, alone or over a grid of settings."""
