"""The two ways a command fails. Each message is written for the user and names the cause."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """A flag, setting or file is wrong. The command exits with status 2."""


class RunError(Exception):
    """Something failed while running. The command exits with status 1."""


def unknown(what: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = list(choices)
    nearest = difflib.get_close_matches(name.lower(), choices, n=1)
    advice = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {what} '{name}'; {advice}")
