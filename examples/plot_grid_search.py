"""
A grid search against SVM, random forest and KNN
================================================

One pipeline embeds the texts, and its last step is swapped. Each text is embedded only once.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.calibration import CalibrationDisplay
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from semgraph import LeidenClassifier, QuestionEmbedder, datasets

texts, subjects = datasets.load_questions(return_X_y=True)
train, test, y_train, y_test = train_test_split(texts, subjects, test_size=0.4, random_state=0)

pipeline = Pipeline([("embed", QuestionEmbedder()), ("clf", LeidenClassifier())])
grid = [
    {"clf": [LeidenClassifier()], "clf__readout": ["kernel", "majority"]},
    {"clf": [SVC()], "clf__C": [1, 10]},
    {"clf": [RandomForestClassifier(random_state=0), KNeighborsClassifier()]},
]
search = GridSearchCV(pipeline, grid, scoring="f1_macro").fit(train, y_train)
results = pd.DataFrame(search.cv_results_)
print(results[["params", "mean_test_score"]].round(3).to_string(index=False))

# %%
# scikit-learn's own displays show the errors, and whether the confidence can be believed.

pipeline.fit(train, y_train)
predicted, confidence = pipeline.predict(test), pipeline.predict_proba(test).max(axis=1)
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4.6), layout="constrained")
ConfusionMatrixDisplay.from_predictions(
    y_test, predicted, cmap="Blues", xticks_rotation=90, colorbar=False, ax=left
)
CalibrationDisplay.from_predictions(
    predicted == y_test, confidence, n_bins=4, strategy="quantile", ax=right
)
right.set(xlabel="Confidence", ylabel="Share right")
plt.show()
