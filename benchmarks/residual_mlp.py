"""The residual MLP that the paper compares with. Its sizes are ours: the paper gives none."""

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from torch import nn


class Block(nn.Sequential):
    def __init__(self, width):
        super().__init__(
            nn.LayerNorm(width),
            nn.Linear(width, width),
            nn.GELU(),
            nn.Dropout(0.2),
            nn.Linear(width, width),
        )

    def forward(self, x):
        return x + super().forward(x)


class ResidualMLP(ClassifierMixin, BaseEstimator):
    """Two residual blocks of width 256, stopped early on a tenth of the rows."""

    def fit(self, X, y):
        torch.manual_seed(0)
        self.classes_, codes = np.unique(y, return_inverse=True)
        X, codes, order = torch.tensor(X), torch.tensor(codes), torch.randperm(len(y))
        held_out, train = order[: len(y) // 10], order[len(y) // 10 :]
        self.network_ = network = nn.Sequential(
            nn.Linear(X.shape[1], 256), Block(256), Block(256), nn.Linear(256, len(self.classes_))
        )
        optimiser, losses = torch.optim.AdamW(network.parameters()), []
        while len(losses) < 50 and (not losses or len(losses) - np.argmin(losses) <= 3):
            network.train()
            for batch in train[torch.randperm(len(train))].split(256):
                optimiser.zero_grad()
                nn.functional.cross_entropy(network(X[batch]), codes[batch]).backward()
                optimiser.step()
            with torch.no_grad():
                outputs = network.eval()(X[held_out])
            losses.append(nn.functional.cross_entropy(outputs, codes[held_out]).item())
            if losses[-1] == min(losses):
                best = {name: value.clone() for name, value in network.state_dict().items()}
        network.load_state_dict(best)
        return self

    def predict(self, X):
        with torch.no_grad():
            return self.classes_[self.network_(torch.tensor(X)).argmax(dim=1).numpy()]
