"""Pretreatments, band selection, regression and validation."""
