"""Users' functions in place of parts of the model. docs/plugins.md is their manual."""
