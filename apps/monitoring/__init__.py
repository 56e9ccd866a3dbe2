"""Drift reports, alerts and guided transfers."""
