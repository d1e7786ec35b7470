"""A map and its RSUs as pictures and as GeoJSON."""
