"""Thin commands over the pipelines."""
