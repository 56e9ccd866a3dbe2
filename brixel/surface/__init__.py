"""Meshes and their measurements."""
