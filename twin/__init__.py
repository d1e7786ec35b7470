"""The model: settings, radio, queues, energy, leases, observations and metrics."""
