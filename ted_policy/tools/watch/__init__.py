"""One resident process that tells a builder what each save of a bot has changed."""
