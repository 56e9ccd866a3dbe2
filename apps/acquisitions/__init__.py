"""Uploads, and the spectra and scans that they bring."""
