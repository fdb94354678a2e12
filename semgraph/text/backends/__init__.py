"""Finding a sentence model's weights, running it, and caching its vectors."""
