"""Ways to begin: a generated demo, and a first recipe for a competition folder."""
