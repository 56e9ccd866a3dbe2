"""One module of routes and their schemas for each subject."""
