"""Model versions, and which of them was in production when."""
