"""Content keys, and the store that keeps each result under its key."""
