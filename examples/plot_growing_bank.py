"""
A growing bank
==============

Questions arrive in blocks. The Leiden classifier learns each block, and the others are refitted.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from semgraph import LeidenClassifier, QuestionEmbedder, datasets, evaluation, plot

texts, y = datasets.load_questions(return_X_y=True)
X = QuestionEmbedder().fit_transform(texts)
models = {
    "Leiden": LeidenClassifier(),
    "SVM": SVC(),
    "Forest": RandomForestClassifier(random_state=0),
}
rounds = evaluation.simulate_growth(
    models, X[:270], y[:270], eval_set=(X[270:], y[270:]), block_size=30
)

_, (top, bottom) = plt.subplots(2, figsize=(8, 6), layout="constrained")
plot.growth(rounds, "macro_f1", ax=top)
plot.growth(rounds, "total_seconds", ax=bottom)
plt.show()

# %%
# A whole subject can arrive late. It is flagged, found as a topic, and learnt.

is_late = y == "history"
bank = LeidenClassifier().fit(texts[~is_late], y[~is_late])
print(bank.review(texts[is_late])["reason"].replace("", "not flagged").value_counts().to_string())
print("In a new topic:", (bank.discover(texts[is_late]) >= 0).sum(), "of", is_late.sum())
print(bank.partial_fit(texts[is_late], y[is_late]).predict(["Why did the Roman Empire fall?"]))
