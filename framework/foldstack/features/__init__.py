"""Runs feature steps: once for all folds up to the first supervised step, then once per fold."""
