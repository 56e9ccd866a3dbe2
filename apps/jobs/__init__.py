"""Background work. The job row is the truth; the broker only wakes workers."""
