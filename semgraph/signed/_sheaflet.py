"""EduSheaf as a scikit-learn classifier."""

from typing import Any

from semgraph._core.parameters import check_count, check_number, check_option
from semgraph.signed._answers import Answers
from semgraph.signed._graph_classifier import GraphClassifier
from semgraph.signed.networks._graph_model import FittedNetwork
from semgraph.signed.networks._sheaflet_inputs import NodeFeatures, PairFeatures, SheafletInputs
from semgraph.signed.networks._training import Split


class FittedSheaflet(FittedNetwork):
    inputs: SheafletInputs


class SheafletSignedClassifier(GraphClassifier):
    """Predict right and wrong answers with sheaflets on the signed student–question graph.

    By default a network corrects a Rasch model. It filters each node's ability or difficulty
    over a sheaf whose edges are weighted by their Rasch residuals, and it sees how the student
    did on related questions. It has no parameter for any one id, so :meth:`partial_fit` folds
    in new students and questions without training.

    Parameters
    ----------
    activities : dict, Series or DataFrame, default=None
        The catalogue: texts or vectors by activity id. ``None`` means ids only.
    graph : SemanticKNNGraph, default=None
        Relates the activities. ``None`` means ``SemanticKNNGraph()``.
    pos_label : label, default=None
        The label of a right answer. It is inferred for booleans, 0 and 1, ±1, and words such as
        "correct" and "incorrect".
    use_rasch : bool, default=True
        Correct a Rasch model, and describe nodes and edges by it. ``False`` is the paper: a
        learnt embedding per id, a question's content, and edges weighted by their signs.
    use_pair_features : bool, default=True
        Give the read-out both nodes' discrimination, and the student's residuals on questions
        that are similar or attempted by the same people. The paper has none.
    use_semantics : bool, default=True
        Use the activities' content.
    low_pass, high_pass : bool, default=True
        Keep those bands of the framelets. ``False`` gives the paper's ablations.
    restriction_maps : {"fixed", "learned"}, default="fixed"
        Stalks have two coordinates. With fixed maps one follows who attempted what, and the
        other the signed weight of each answer. Learned maps start from those.
    coefficients : {"channel", "node"}, default="channel"
        What has its own coefficient for each band. The paper has one per node.
    level : int, default=2
        Number of high-pass bands.
    n_layers : int, default=2
        One S²GNN layer and then combine layers. With 0 there is no sheaf.
    hidden_size : int, default=8
        Width of the node embeddings; an even number.
    alpha, gamma, lam : float, default=0.1, 0.1 and 0.5
        The combine layers' α, γ and λ: the share of the first layer's output, the share of the
        second filter against the Laplacian, and how fast the layers' weights fade with depth.
    dropout : float, default=0.15
        Share of the node and pair features dropped in training.
    learning_rate : float, default=0.01
        The optimiser's step size.
    weight_decay : float, default=0.1
        The optimiser's weight decay.
    optimizer : {"adamw", "adam", "radam"}, default="adamw"
        The optimiser.
    max_epochs : int, default=200
        The most steps. Each is one pass over the graph.
    patience : int, default=20
        Stop after this many steps without improvement on a held-out tenth of the answers.
    monitor : {"log_loss", "f1"}, default="log_loss"
        What must improve. The paper keeps the weights with the best F1.
    device : str, default="auto"
        A torch device. ``"auto"`` takes CUDA if there is one.
    progress : bool, default=True
        Show a progress bar once training has run for two seconds.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the weights.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    pos_label_ : label
        The one that means right.
    ability_, difficulty_ : Series
        The Rasch model's, in log-odds, by student and by activity id.
    student_embeddings_, activity_embeddings_ : DataFrame
        The nodes' embeddings, by id.
    loss_curve_, validation_curve_ : list of float
        The training loss, and the held-out log-loss or negated F1, after each step.
    n_iter_ : int
        Steps run.
    best_epoch_ : int
        The step, from 0, whose weights were kept.

    Examples
    --------
    >>> from semgraph import SheafletSignedClassifier, datasets
    >>> X, y, activities = datasets.make_answers()
    >>> clf = SheafletSignedClassifier(activities).fit(X, y)
    >>> clf.predict_proba([[0, 3], ["a new student", 3]]).shape
    (2, 2)
    """

    _fitted_type = FittedSheaflet

    def __init__(
        self,
        activities: Any = None,
        *,
        graph: Any = None,
        pos_label: Any = None,
        use_rasch: bool = True,
        use_pair_features: bool = True,
        use_semantics: bool = True,
        low_pass: bool = True,
        high_pass: bool = True,
        restriction_maps: str = "fixed",
        coefficients: str = "channel",
        level: int = 2,
        n_layers: int = 2,
        hidden_size: int = 8,
        alpha: float = 0.1,
        gamma: float = 0.1,
        lam: float = 0.5,
        dropout: float = 0.15,
        learning_rate: float = 0.01,
        weight_decay: float = 0.1,
        optimizer: str = "adamw",
        max_epochs: int = 200,
        patience: int = 20,
        monitor: str = "log_loss",
        device: str = "auto",
        progress: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.activities = activities
        self.graph = graph
        self.pos_label = pos_label
        self.use_rasch = use_rasch
        self.use_pair_features = use_pair_features
        self.use_semantics = use_semantics
        self.low_pass = low_pass
        self.high_pass = high_pass
        self.restriction_maps = restriction_maps
        self.coefficients = coefficients
        self.level = level
        self.n_layers = n_layers
        self.hidden_size = hidden_size
        self.alpha = alpha
        self.gamma = gamma
        self.lam = lam
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.optimizer = optimizer
        self.max_epochs = max_epochs
        self.patience = patience
        self.monitor = monitor
        self.device = device
        self.progress = progress
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for name in ("use_rasch", "use_pair_features", "use_semantics", "low_pass", "high_pass"):
            check_option(name, getattr(self, name), [True, False])
        check_option("restriction_maps", self.restriction_maps, ["fixed", "learned"])
        check_option("coefficients", self.coefficients, ["channel", "node"])
        check_count("level", self.level)
        check_number("alpha", self.alpha, 0, 1, closed=True)
        check_number("gamma", self.gamma, 0, 1, closed=True)
        check_number("lam", self.lam, closed=True)
        if not (self.low_pass or self.high_pass):
            raise ValueError("low_pass and high_pass cannot both be False; use n_layers=0.")

    def _design(self, held_out: Split, answers: Answers) -> tuple[SheafletInputs, dict[str, Any]]:
        nodes = NodeFeatures.fit(held_out.messages) if self.use_rasch else None
        pairs = PairFeatures.fit(answers, held_out) if self.use_pair_features else None
        architecture = {
            "n_node_features": 0 if nodes is None else nodes.width,
            "n_pair_features": 0 if pairs is None else pairs.width,
            "n_slots": sum(answers.shape),
            "content_width": 0 if self.use_rasch else held_out.messages.content_width,
            "size": self.hidden_size,
            "by_node": self.coefficients == "node",
            "learns_maps": self.restriction_maps == "learned",
            "n_layers": self.n_layers,
            "level": self.level,
            "low_pass": self.low_pass,
            "high_pass": self.high_pass,
            "alpha": self.alpha,
            "gamma": self.gamma,
            "lam": self.lam,
            "dropout": self.dropout,
        }
        maps = self.restriction_maps if self.n_layers else None
        return SheafletInputs(maps, nodes, pairs), architecture
