"""Offloading and dispatch policies, their learners and the process that hosts them."""
