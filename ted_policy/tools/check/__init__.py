"""A linter for a bot's stories, which needs neither a model nor TensorFlow.

bot = reading.read_bot(domain, data, config)
for finding in linter.find_all(bot): ...
"""
