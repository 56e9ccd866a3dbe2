"""Settings, URLs and the entry point of an installation."""
