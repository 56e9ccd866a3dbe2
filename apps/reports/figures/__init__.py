"""Plots as plain dicts, for both pages and PDFs."""
