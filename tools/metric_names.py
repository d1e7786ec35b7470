"""What a metrics plug-in may call its figures."""

import re

METRIC = re.compile(r"metrics\.([A-Za-z][A-Za-z0-9_]{0,59})")
"""A figure's key in a summary. It becomes a column of a sweep, and part of a file's name."""
