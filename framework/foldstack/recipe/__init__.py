"""Reading a recipe, and checking all of it that can be checked without the data."""
