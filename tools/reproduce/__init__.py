"""`vectwin reproduce`: the experiments of the two papers, and what became of their claims."""
