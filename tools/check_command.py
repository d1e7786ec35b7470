"""The command `vectwin check`."""


def check() -> None:
    """Try a policy against the contract."""
    raise NotImplementedError
