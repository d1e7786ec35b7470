"""Map folders, with their roads and buildings, and the catalogue of bundled maps."""
