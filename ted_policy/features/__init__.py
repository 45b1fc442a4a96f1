"""From Rasa trackers to dialogue states, and from states to arrays."""
