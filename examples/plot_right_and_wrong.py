"""
Right and wrong answers
=======================

The sheaflet classifier beside a Rasch model and a constant, on simulated answers.
"""

import matplotlib.pyplot as plt
from sklearn.dummy import DummyClassifier

from semgraph import (
    ItemResponseModel,
    RaschClassifier,
    SheafletSignedClassifier,
    datasets,
    evaluation,
    plot,
)

X, y, activities = datasets.make_answers(n_answers=10_000)
models = {
    "sheaflet": SheafletSignedClassifier(activities),
    "Rasch": RaschClassifier(),
    "always right": DummyClassifier(),
}
table = evaluation.compare(models, X, y, scoring=["roc_auc", "neg_log_loss", "f1"], n_seeds=6)
print(table[["roc_auc", "roc_auc_p", "neg_log_loss", "f1"]].to_string())

# %%
# Students and questions share one scale.

plot.ability_difficulty(models["sheaflet"].fit(X, y))
plt.show()

# %%
# An item response model finds the questions that deserve a second look. Here question 7 has been
# marked with the wrong key.

items = ItemResponseModel().fit(X, y.mask(X.activity == 7, 1 - y)).items_
print(items.query("flag != ''")[["n", "share_right", "discrimination", "flag"]].round(2))

# %%
# The network filters the graph's signals in these bands.

plot.framelet_filters(level=2)
plt.show()
