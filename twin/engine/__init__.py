"""The event loop, and the resources whose queues it serves: CPUs and radio bands."""
