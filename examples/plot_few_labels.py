"""
Tagging a bank from a few labels
================================

The bank starts with no labels. In each round the model chooses ten questions, and a person labels
them. Here the known subjects stand in for that person.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import train_test_split

from semgraph import LeidenClassifier, datasets, plot

texts, subjects = datasets.load_questions(return_X_y=True)
bank, test, known, y_test = train_test_split(texts, subjects, test_size=120, random_state=0)

clf = LeidenClassifier().fit(bank, ids=bank.index)
accuracy = {}
for n_labels in range(10, 61, 10):
    ids = clf.next_to_label(10)["id"].to_numpy()
    accuracy[n_labels] = clf.relabel(ids, known.loc[ids]).score(test, y_test)

# %%
# For comparison, the same numbers of questions are labelled at random, five times over.

other = LeidenClassifier().fit(bank, ids=bank.index)
at_random = pd.DataFrame(index=list(accuracy), columns=range(5), dtype=float)
for seed in at_random.columns:
    for n_labels in at_random.index:
        given = known.sample(n_labels, random_state=seed).reindex(bank.index)
        at_random.loc[n_labels, seed] = other.relabel(bank.index, given).score(test, y_test)

curves = pd.DataFrame({"chosen by the model": accuracy, "at random": at_random.mean(axis=1)})
print(curves.round(2).to_string())
curves.plot(marker="o", xticks=curves.index, xlabel="Labels given", ylabel="Accuracy on new rows")
plt.show()

# %%
# The labelled questions are in colour. They are spread over the bank's regions.

plot.semantic_map(clf, edges=False, n_centroids=12)
plt.show()

# %%
# Each of the others gets a suggestion, with a probability that says how far to trust it.

rows = clf.to_frame().set_index("id")
suggestions = clf.suggest_labels(n=1).set_index("query").join(rows["text"])[rows["label"].isna()]
print(suggestions[["text", "label", "probability"]].head().round(2).to_string(max_colwidth=60))
