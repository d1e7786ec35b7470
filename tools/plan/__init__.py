"""The cheapest RSUs that meet a service level."""
