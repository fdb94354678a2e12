"""What every other package builds on: arrays, checks, ids, fitted values and training."""
