"""Adapt a model to another season, lamp or instrument."""
