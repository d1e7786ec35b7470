"""The cluster that carries out a sweep, and what travels to and from its workers."""
