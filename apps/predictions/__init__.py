"""Predicted values, maps and the pages that show a fruit."""
