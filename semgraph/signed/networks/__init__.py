"""The graph networks on answers: sheaves, framelets, the baselines, and their training."""
