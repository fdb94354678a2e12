"""Each attempt's earlier attempts, as handles for users and as flat arrays for models."""
