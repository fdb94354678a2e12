"""Tables of results, in each platform's layout, as one log."""
