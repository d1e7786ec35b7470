"""Everything that makes a map folder. Opening a finished map imports none of it."""
