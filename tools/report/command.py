"""The command `vectwin report`."""


def report() -> None:
    """Turn a run or a sweep into figures and tables."""
    raise NotImplementedError
