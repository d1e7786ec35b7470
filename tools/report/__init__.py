"""`vectwin report`: figures and tables of a run or a sweep."""
