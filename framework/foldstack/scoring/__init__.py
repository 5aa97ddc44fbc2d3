"""Scores of predictions that need not cover every row, and their uncertainty."""
