"""Each public estimator, with small data that it can be fitted on."""

import numpy as np
from sklearn.linear_model import Ridge
from toys import topics

import semgraph as sg

TEXTS = [f"What is the use of {word} number {i}?" for i in range(10) for word in ("gene", "tax")]
HISTORIES = sg.make_histories(sg.datasets.make_student_log(12, 6, 8).log)
ANSWERS = sg.datasets.make_answers(10, 8, 100)[:2]
CASES = [
    (sg.SentenceEmbedder(), (TEXTS, TEXTS)),
    (sg.QuestionEmbedder(), (TEXTS, TEXTS)),
    (sg.KeywordEmbedder(), (TEXTS, TEXTS)),
    (sg.SemanticKNNGraph(), topics(60)),
    (sg.LeidenClustering(), topics(60)),
    (sg.LeidenClassifier(), topics(60)),
    (sg.ClusterClassifier(), topics(60)),
    (sg.HistoryFeatures(), HISTORIES),
    (sg.STGNNRegressor(max_epochs=2), HISTORIES),
    (sg.SequenceRegressor(max_epochs=2), HISTORIES),
    (sg.PerTargetRegressor(Ridge()), (np.eye(20), np.eye(20)[:, :2])),
    (sg.RaschClassifier(), ANSWERS),
    (sg.ItemResponseModel(), ANSWERS),
    (sg.SheafletSignedClassifier(max_epochs=2), ANSWERS),
    (sg.SignedGNNClassifier("gcn", max_epochs=2), ANSWERS),
]
NAMES = [type(estimator).__name__ for estimator, _ in CASES]
