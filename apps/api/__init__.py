"""The REST API and its tokens. It has no rules of its own: routes call the pages' services."""
