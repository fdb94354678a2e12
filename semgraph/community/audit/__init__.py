"""What a person should look at: topics, duplicates, suspect labels and rows to label."""
