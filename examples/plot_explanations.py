"""
Explanations and maps
=====================

What the bank holds, and why a question gets its label.
"""

import tempfile

import matplotlib.pyplot as plt

from semgraph import LeidenClassifier, datasets, plot

clf = LeidenClassifier().fit(*datasets.load_questions(return_X_y=True))
plot.semantic_map(clf)
plt.show()
print(
    clf.describe(n_words=3)[["community", "size", "label", "words"]].head(8).to_string(index=False)
)

# %%
# One prediction, and the questions that are most like it.

plot.explanation(clf, "Why do prices rise when a harvest fails?")
plt.show()

# %%
# The map can also be explored in a browser, offline.

with tempfile.TemporaryDirectory() as folder:
    print("Wrote", plot.interactive_map(clf, f"{folder}/map.html").name)
