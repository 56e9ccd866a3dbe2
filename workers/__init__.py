"""Celery tasks and the job runner."""
