"""A text's words and key phrases, found here or by a language model."""
