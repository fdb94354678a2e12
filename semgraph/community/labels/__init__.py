"""Labels and tags: reading them, learning them, and calibrating their probabilities."""
