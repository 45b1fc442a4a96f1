"""Keeping Rasa's chatter out of a command's results."""

import logging


def quiet_rasa() -> None:
    """Call this once logging is set up, and before Rasa is imported if possible."""
    # Rasa and its dependencies raise dozens of warnings about each other on import.
    logging.captureWarnings(True)
    logging.getLogger("py.warnings").setLevel(logging.ERROR)

    from rasa.utils.log_utils import configure_structlog

    # Left alone, its rule policy prints every state that it sees to standard output.
    configure_structlog(logging.WARNING)
