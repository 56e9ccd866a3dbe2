"""Instruments, traits, batches, fruit and their readings."""
