"""
Next score and time
===================

From a log of attempts and the activities' texts, to predictions for new students.
"""

import matplotlib.pyplot as plt
from sklearn.metrics import roc_auc_score

from semgraph import STGNNRegressor, datasets, make_histories, plot

log, activities = datasets.make_student_log(n_students=200)
X, y = make_histories(log)
plot.distributions(y)
plt.show()

# %%
# The last 40 students are left out of training.

train = X["student"] < 160
model = STGNNRegressor(activities).fit(X[train], y[train])
print("AUC:", round(roc_auc_score(y["score"][~train], model.predict(X[~train])[:, 0]), 3))
plot.student(model, X, y, student=170)
plt.show()

# %%
# What should this student try next, for a 70% chance of success?

advice = model.recommend(X[X["student"] == 170], target_score=0.7, n=3, unseen_only=True)
print(advice.join(activities.str[:50], on="activity").round(2).to_string(index=False))
