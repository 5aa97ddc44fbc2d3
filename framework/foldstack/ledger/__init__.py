"""The record of finished runs, and what can be done with their stored predictions."""
