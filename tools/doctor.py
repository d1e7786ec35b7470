"""The command `vectwin doctor`."""


def doctor() -> None:
    """Check this installation."""
    raise NotImplementedError
