"""The networks on histories: their inputs, layers, targets and training."""
