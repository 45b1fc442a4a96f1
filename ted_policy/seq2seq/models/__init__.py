"""The seven encoder-decoder networks."""
