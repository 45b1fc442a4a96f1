"""Training one bot with several configs: what `ted-policy compare` runs."""
