"""Reports on paper. Their plots are the figures that the pages draw."""
