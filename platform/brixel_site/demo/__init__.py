"""A simulated lab, loaded through the ordinary uploads and jobs."""
