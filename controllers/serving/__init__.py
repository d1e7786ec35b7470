"""Controllers as processes, and the loading of users' policies."""
