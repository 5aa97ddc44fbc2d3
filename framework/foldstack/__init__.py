"""From a YAML recipe to a stacked submission."""
