"""Where RSUs stand: planned for the traffic, or read from the user's file."""
