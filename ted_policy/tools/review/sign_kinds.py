"""The kinds of sign, and what reports call them. The keys appear in the command's JSON."""

FALLBACK, SILENCE, CUT_SHORT, LOOPING, UNSURE = "fallback", "silence", "cut_short", "loop", "unsure"
GUESS, DROP_OFF, ABANDONED = "guess", "drop_off", "abandoned"
DOUBTS = (UNSURE, GUESS, DROP_OFF)  # the action may well have been right
NOT_UNDERSTOOD, DOUBTFUL = "not_understood", "doubtful_intent"
OF_NLU = (NOT_UNDERSTOOD, DOUBTFUL)

KIND_WORDS = {
    FALLBACK: "fallback",
    SILENCE: "silent turn",
    CUT_SHORT: "reply cut short",
    LOOPING: "loop",
    UNSURE: "unsure decision",
    GUESS: "guess",
    DROP_OFF: "drop-off",
    ABANDONED: "abandoned task",
    NOT_UNDERSTOOD: "message not understood",
    DOUBTFUL: "doubtful intent",
}
