"""
Follow students
===============

From a log of attempts and the activities' texts, to predictions, mastery and advice for new
students.
"""

import matplotlib.pyplot as plt
from sklearn.metrics import roc_auc_score

from semgraph import STGNNRegressor, datasets, make_histories, plot

log, activities = datasets.make_student_log(n_students=200)
subjects = datasets.load_questions(return_X_y=True)[1][activities.index]
X, y = make_histories(log)
plot.distributions(y)
plt.show()

# %%
# The last 40 students are left out of training.

train = X["student"] < 160
model = STGNNRegressor(activities, skills=subjects).fit(X[train], y[train])
print("AUC:", round(roc_auc_score(y["score"][~train], model.predict(X[~train])[:, 0]), 3))
plot.student(model, X, y, student=170)
plt.show()

# %%
# Where is this student weak? A negative gap is below what their general level predicts.

student = X[X["student"] == 170]
print(model.mastery(student).round(2).to_string(index=False))

# %%
# What should this student try next, for a 70% chance of success?

advice = model.recommend(student, target_score=0.7, n=3)
print(advice.join(activities.str[:50], on="activity").round(2).to_string(index=False))
