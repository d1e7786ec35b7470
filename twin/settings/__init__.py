"""The settings: their schema, how they are read and checked, and their form in kernels."""
