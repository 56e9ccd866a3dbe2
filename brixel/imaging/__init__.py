"""From raw counts to corrected pixels, fruit outlines and maps."""
