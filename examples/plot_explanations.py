"""
Explanations and maps
=====================

A map shows what the bank holds, and a question's neighbours show why it gets its label. Each region
of the map is a community, named by the words that set it apart.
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
# The star is a new question. The questions most like it are listed beside the map.

plot.explanation(clf, "Why do prices rise when a harvest fails?")
plt.show()

# %%
# The map can also be explored in a browser, offline. There it can mark the suspect labels, the
# near-duplicates and the unlabelled rows.

with tempfile.TemporaryDirectory() as folder:
    print("Wrote", plot.interactive_map(clf, f"{folder}/map.html").name)
