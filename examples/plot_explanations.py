"""
Explanations and maps
=====================

A map shows what the bank holds, and a question's neighbours show why it gets its label. Each region
of the map is a community, named by the words that set it apart.
"""

from tempfile import mkdtemp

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
# The map can also be explored in a browser, offline. There a list beside it has the questions that
# you search for or click, the suspect labels, or the near-duplicates side by side.

folder = mkdtemp(prefix="semgraph-")
print("Open", plot.interactive_map(clf, f"{folder}/map.html").as_uri())
