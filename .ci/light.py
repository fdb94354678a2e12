"""In a light installation, each public name either loads or says how to install what it lacks."""

from importlib.util import find_spec

import semgraph

assert not any(map(find_spec, ["torch", "hnswlib", "transformers"]))
calls = {name: lambda name=name: getattr(semgraph, name) for name in [*semgraph.__all__, "plot"]}
graph = semgraph.SemanticKNNGraph().fit(["What is a gene?", "What is a prime?"])
calls["to_pyg"] = graph.to_pyg
calls["cuda"] = lambda: semgraph.SentenceEmbedder(device="cuda").fit_transform(["Why?"])
lacking = {}
for name, call in calls.items():
    try:
        call()
    except ImportError as error:
        if "-m pip install" not in str(error):
            raise
        lacking[name] = str(error)
assert {"STGNNRegressor", "plot", "to_pyg", "cuda"} <= lacking.keys()
assert '"plotly' in lacking["plot"]  # and not semgraph's extra, which would bring torch
assert lacking.keys().isdisjoint(["LeidenClassifier", "ItemResponseModel", "build_forms", "load"])
print(f"These need more than a light installation: {sorted(lacking)}.")
