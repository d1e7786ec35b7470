"""Maps, the traffic that drives on them and the places where RSUs stand."""
