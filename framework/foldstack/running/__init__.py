"""A recipe from start to end: checks, base models, the stack, and the files of the run."""
