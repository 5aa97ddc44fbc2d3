"""All that follows the base models, each stage scored on rows that it did not learn from."""
