"""The shipped recipes, read through `importlib.resources`."""
