"""A user's own estimator, which a saved file names by this module."""

from semgraph import LeidenClassifier


class OwnClassifier(LeidenClassifier):
    def fit(self, X, y):
        super().fit(X, y)
        self.note_ = "fitted by a subclass"
        return self
