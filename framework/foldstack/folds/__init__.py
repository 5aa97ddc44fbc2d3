"""Which rows each fit learns from, and which it is validated on."""
