"""Vehicles and their routes: demand, shortest paths and detours."""
