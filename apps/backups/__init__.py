"""Backups that restore into either profile, and into any later release."""
