"""The statistics that tell whether a model still holds for new fruit."""
