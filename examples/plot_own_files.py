"""
Your own CSV or Excel export
============================

The readers find the columns by their usual names. First, this writes the kind of files that a
platform exports: a workbook of questions, and a log with semicolons and decimal commas.
"""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt

from semgraph import (
    LeidenClassifier,
    SheafletSignedClassifier,
    STGNNRegressor,
    datasets,
    make_histories,
    plot,
)
from semgraph.io import read_attempts, read_questions

workspace = tempfile.TemporaryDirectory()
folder, log = Path(workspace.name), datasets.make_student_log().log
bank = datasets.load_questions().frame.set_axis(["Question", "Topic"], axis=1).rename_axis("Item")
bank.to_excel(folder / "questions.xlsx")
log.set_axis(["User", "Item", "When", "Correct", "Duration"], axis=1).to_csv(
    folder / "attempts.csv", sep=";", decimal=",", date_format="%d/%m/%Y %H:%M:%S", index=False
)

# %%
# Read the questions. The column "Item" has become the index of ids.

questions = read_questions(folder / "questions.xlsx")
print(questions.head(3))

# %%
# Read the attempts. A date such as 02/03/2026 could be read in two ways, so say which.

attempts = read_attempts(folder / "attempts.csv", time_format="%d/%m/%Y %H:%M:%S")
workspace.cleanup()
print(attempts.head(3))

# %%
# Tag a new question.

clf = LeidenClassifier().fit(questions["text"], questions["label"], ids=questions.index)
print(clf.predict(["What is the derivative of a constant?"]))

# %%
# Recommend what a student should try next. Ids are strings, so that ``007`` stays ``007``.

X, y = make_histories(attempts)
model = STGNNRegressor(questions["text"]).fit(X, y)
print(model.recommend(X[X["student"] == "7"], n=3).round(2).to_string())

# %%
# Predict right and wrong answers, and compare the students' abilities with the questions'
# difficulties.

answers = SheafletSignedClassifier(questions["text"]).fit(attempts, attempts["score"])
plot.ability_difficulty(answers)
plt.show()
