"""Readers of dialogue corpora. Each takes a file, folder or archive and returns a `Corpus`.

read_multiwoz(source)
read_dstc2(source, user_text="transcript")   # or "asr", the recogniser's best hypothesis
read_babi(source, task=None)                 # 5 or 6; needed where the source has both
read_m2m(source)
read_corpus(format, source, **options)       # any of the above, by name
resplit(corpus, train_split=None, test_fraction=None, seed=0)   # where no split trains
"""

from ted_policy.corpora.dialogue import Corpus, Dialogue, Skipped, Span, Turn

__all__ = ["Corpus", "Dialogue", "Skipped", "Span", "Turn"]
