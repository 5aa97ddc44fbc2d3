"""What helps people write recipes and plugins: listings, a JSON Schema and a starter package."""
