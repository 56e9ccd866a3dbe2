"""Immutable stored files, named by their SHA-256."""
