"""The `vectwin` command."""
