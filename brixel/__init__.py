"""Fruit quality from spectra and scans. Imports no Django, so it also runs in a notebook."""
