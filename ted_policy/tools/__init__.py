"""What the commands do with a bot: check, test, explain, evaluate, review and watch it."""
