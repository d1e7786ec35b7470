"""Dispatch policies: matching jobs to leases, and repositioning vehicles."""
