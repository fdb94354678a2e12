"""
Your own CSV or Excel export
============================

pandas reads the files, and you name the columns. Excel needs ``pip install openpyxl``.
First, this writes the kind of files that a platform exports.
"""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from semgraph import (
    LeidenClassifier,
    SheafletSignedClassifier,
    STGNNRegressor,
    datasets,
    make_histories,
    plot,
)

workspace = tempfile.TemporaryDirectory()
folder, log = Path(workspace.name), datasets.make_student_log().log
bank = datasets.load_questions().frame.set_axis(["Question", "Topic"], axis=1).rename_axis("Item")
bank.to_excel(folder / "questions.xlsx")
log.set_axis(["User", "Item", "When", "Correct", "Duration"], axis=1).to_csv(
    folder / "attempts.csv", sep=";", decimal=",", date_format="%d/%m/%Y %H:%M:%S", index=False
)

# %%
# Read ids as strings, so that ``007`` stays ``007``.

questions = pd.read_excel(folder / "questions.xlsx", dtype={"Item": str}).set_index("Item")
attempts = pd.read_csv(
    folder / "attempts.csv", sep=";", decimal=",", dtype={"User": str, "Item": str}
)
workspace.cleanup()

# %%
# Classify questions.

clf = LeidenClassifier().fit(questions["Question"], questions["Topic"], ids=questions.index)
print(clf.predict(["What is the derivative of a constant?"]))

# %%
# Predict the next score and time. These dates could be read in two ways, so say which.

X, y = make_histories(
    attempts,
    student="User",
    activity="Item",
    time="When",
    score="Correct",
    seconds="Duration",
    time_format="%d/%m/%Y %H:%M:%S",
)
model = STGNNRegressor(questions["Question"]).fit(X, y)
print(model.recommend(X[X["student"] == "7"], n=3).round(2))

# %%
# Predict right and wrong answers.

pairs = attempts.rename(columns={"User": "student", "Item": "activity"})
answers = SheafletSignedClassifier(questions["Question"]).fit(pairs, attempts["Correct"])
plot.ability_difficulty(answers)
plt.show()
