import warnings
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier
from toys import topics

from semgraph import LeidenClassifier, LeidenClustering, plot
from semgraph.plot._colours import choose_looks
from semgraph.plot._region_words import choose_words
from semgraph.plot._words import readable, sort_naturally, spell, wrap_question

AWKWARD = ["<script>alert(1)</script>", "$5 and $10", "什么是基因", r"_\frac{$a^} %{x} <b>"]


def legend_of(display):
    return [text.get_text().replace("\n", " ") for text in display.ax_.get_legend().get_texts()]


def colours_of(display):
    return {label: tuple(p.get_facecolor()[0]) for label, p in display.artists_["points"].items()}


def is_on_the_page(artist):
    artist.figure.canvas.draw()
    return all(artist.figure.bbox.contains(*xy) for xy in artist.get_window_extent().corners())


@pytest.mark.parametrize("n_components", [2, 3])
def test_the_map_keeps_topics_together(n_components, written):
    X, y = topics(200)
    clf = LeidenClassifier().fit(X, y)
    points, display = (
        plot.layout(clf, n_components),
        plot.semantic_map(clf, n_components=n_components),
    )
    assert KNeighborsClassifier().fit(points[:100], y[:100]).score(points[100:], y[100:]) > 0.95
    assert set(y) <= set(written(display))
    assert set() < set(display.artists_["centroids"]) <= set(clf.community_ids_)
    assert plot.layout(clf.partial_fit(X[:5] + 0.1, y[:5]), n_components).shape == (
        205,
        n_components,
    )


def test_the_map_draws_each_row_and_edge_where_it_is_told():
    X, y = topics(60)
    model, (_, ax) = LeidenClustering(3).fit(X), plt.subplots()
    display = plot.semantic_map(model, labels=y, coordinates=X[:, :2], ax=ax)
    assert display.ax_ is ax
    np.testing.assert_allclose(
        display.artists_["points"]["topic 2"].get_offsets(), X[y == "topic 2", :2]
    )
    assert len(display.artists_["edges"].get_segments()) == model.graph_.nnz // 2
    with pytest.raises(ValueError, match="coordinates must have shape"):
        plot.semantic_map(model, coordinates=X)


def test_77_labels_look_different_and_are_listed_whole_and_in_order():
    X, y = topics(400, 77)
    ending = " with a rather long name of its own, which needs a second line"
    display = plot.semantic_map(LeidenClassifier().fit(X, y + ending), coordinates=X[:, :2])
    looks = {
        (p.get_facecolor().tobytes(), p.get_paths()[0].vertices.tobytes())
        for p in display.artists_["points"].values()
    }
    assert len(looks) == 77
    assert legend_of(display) == [f"topic {number}{ending}" for number in range(77)]
    assert is_on_the_page(display.ax_.get_legend())


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_a_legend_beside_given_axes_is_whole_or_absent(layout):
    X, y = topics(160, 4)
    clf, (_, ax) = LeidenClassifier().fit(X, y), plt.subplots(layout=layout)
    assert is_on_the_page(plot.semantic_map(clf, coordinates=X[:, :2], ax=ax).ax_.get_legend())
    _, ax = plt.subplots(layout=layout)
    plot.semantic_map(clf, labels=np.arange(160) // 2, coordinates=X[:, :2], ax=ax)
    assert ax.get_legend() is None


@pytest.mark.parametrize("told", ["model", "map", "map, with labels"])
@pytest.mark.parametrize("separator", [" > ", "/"])
def test_paths_are_coloured_by_their_upper_level(lessons, separator, told):
    paths = [label.replace(" > ", separator) for label in lessons.labels]
    options = {"coordinates": lessons.points, "path_separator": separator, "n_centroids": 0}
    if told == "model":
        clf = LeidenClassifier(path_separator=options.pop("path_separator")).fit(lessons.X, paths)
    elif told == "map":
        clf = LeidenClassifier().fit(lessons.X, paths)
    else:
        clf, options["labels"] = LeidenClustering().fit(lessons.X), paths
    display = plot.semantic_map(clf, **options)
    assert legend_of(display) == [str(chapter) for chapter in range(1, 11)]
    assert display.ax_.get_legend().get_title().get_text() == "Algebra"
    pairs = {(path.split(separator)[1], colour) for path, colour in colours_of(display).items()}
    assert len(pairs) == len({colour for _, colour in pairs}) == 10
    assert legend_of(plot.semantic_map(clf, level=1, **options)) == ["Algebra"]


@pytest.mark.parametrize(
    ("paths", "entries"),
    [
        (["top", "top/a", "top/b/1", "top/b/2"], ["top", "top/a", "top/b"]),
        (["top", "top/a/1", "top/a/2"], ["top", "top/a/1", "top/a/2"]),
        (["top/a", "top/a/a"], ["a", "a/a"]),
        (["top/a", "other", "top/b"], ["other", "top"]),
        (["top/a"], ["a"]),
    ],
)
def test_questions_in_a_parent_category_leave_its_children_their_colours(paths, entries):
    X, _ = topics(60)
    options = {"labels": np.resize(paths, 60), "path_separator": "/", "coordinates": X[:, :2]}
    display = plot.semantic_map(LeidenClustering().fit(X), n_centroids=0, **options)
    assert legend_of(display) == entries
    assert len(set(colours_of(display).values())) == len(entries)


def test_one_label_with_an_inequality_is_not_a_path():
    X, y = topics(60)
    clf = LeidenClassifier().fit(X, np.where(y == "topic 0", "solve x > 2", y))
    assert legend_of(plot.semantic_map(clf, coordinates=X[:, :2]))[0] == "solve x > 2"
    with pytest.raises(ValueError, match="level=1 needs labels that are paths"):
        plot.semantic_map(clf, level=1, coordinates=X[:, :2])


def test_labels_are_not_paths_just_because_they_all_look_so():
    X, y = topics(60, 2)
    clf = LeidenClassifier().fit(X, np.where(y == "topic 0", "x > 2", "x > y"))
    assert legend_of(plot.semantic_map(clf, coordinates=X[:, :2])) == ["x > 2", "x > y"]


def test_names_point_at_their_lessons_and_cover_neither_them_nor_each_other(lessons):
    clf = LeidenClassifier(path_separator=" > ").fit(lessons.X, lessons.labels)
    display = plot.semantic_map(clf, coordinates=lessons.points, n_centroids=20)
    display.figure_.canvas.draw()
    names = display.artists_["centroids"].values()
    assert len(names) == 20
    for name in names:
        row = np.abs(lessons.points - name.xy).sum(axis=1).argmin()
        assert lessons.labels[row].endswith(" > " + name.get_text().replace("\n", " "))
    boxes = [name.get_bbox_patch().get_window_extent() for name in names]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert not any(
        box.count_contains(display.ax_.transData.transform(lessons.points)) for box in boxes
    )


@pytest.mark.parametrize("seed", range(3))
def test_neighbouring_groups_differ_in_colour(seed):
    cells = np.random.default_rng(seed).permutation(np.indices((12, 12)).reshape(2, -1).T)
    colours = [look["color"] for look in choose_looks(cells.astype(float), np.arange(144))]
    for a, b in combinations(range(144), 2):
        assert colours[a] != colours[b] or np.abs(cells[a] - cells[b]).sum() > 1


def _indicators(y):
    return pd.get_dummies(y).assign(all=True).astype(int)


@pytest.mark.parametrize(
    ("relabel", "title", "entries"),
    [
        (lambda y: None, "The bank has no labels yet", None),
        (
            lambda y: np.where(np.arange(60) < 30, y, None),
            "Predicted: topic 0",
            [0, 1, "(no label)"],
        ),
        (lambda y: [[label, "all"] for label in y], "Predicted: all, topic 0", [0, 1]),
        (lambda y: [{label, "all"} for label in y], "Predicted: all, topic 0", [0, 1]),
        (_indicators, "Predicted: all, topic 0", [0, 1]),
        (lambda y: sparse.csr_array(_indicators(y).to_numpy()), "Predicted: 0, 2", ["0", "1"]),
        (lambda y: np.where(y == "topic 0", 10, 9), "Predicted: 10", ["9", "10"]),
    ],
)
def test_every_kind_of_labelling_can_be_drawn(relabel, title, entries, tmp_path):
    X, y = topics(60, 2)
    clf, place = LeidenClassifier().fit(X, relabel(y)), {"coordinates": X[:, :2]}
    display = plot.semantic_map(clf, **place)
    assert sum(len(points.get_offsets()) for points in display.artists_["points"].values()) == 60
    if entries is None:
        assert legend_of(display) == [f"community {number}" for number in clf.community_ids_]
    else:
        assert legend_of(display) == [e if isinstance(e, str) else f"topic {e}" for e in entries]
    query = X[y == "topic 0"][0]
    assert plot.explanation(clf, query, **place).ax_[0].get_title("left") == title
    assert legend_of(display)[0] in plot.interactive_map(clf, tmp_path / "m", **place).read_text(
        "utf-8"
    )


@pytest.mark.filterwarnings("ignore:Glyph .* missing from font")
def test_awkward_texts_appear_as_typed(written):
    clf = LeidenClassifier().fit(AWKWARD, AWKWARD, ids=AWKWARD)
    for display in [plot.explanation(clf, AWKWARD[1]), plot.semantic_map(clf)]:
        texts = written(display)
        assert set(AWKWARD) <= set(texts)
        assert not any(texts[text].get_parse_math() for text in AWKWARD)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('<p>Is x<sup>2</sup> &ge; 0? <img src="a.png"></p>', "Is x^2 ≥ 0? [image]"),
        ("<p>Add them.</p><script>track()</script>", "Add them."),
        ("What does <script>alert(1)</script> do?", "What does <script>alert(1)</script> do?"),
        ("Is a<b worth $5 or $10?", "Is a<b worth $5 or $10?"),
    ],
)
def test_questions_are_shown_without_their_markup(text, shown):
    assert readable(text) == shown


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA, pd.NaT, " "])
def test_a_missing_label_is_not_spelled(blank):
    assert (spell(blank), spell([blank]), spell(("b", blank, "a"))) == ("", "", "a, b")
    assert (spell("nan"), spell(0)) == ("nan", "0")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Who won?", ["Who won?"]),
        ("Ann raced Bob to the gate. Who won?", ["Ann raced Bob to the", "gate. Who won?"]),
        (
            "Ann raced Bob to the gate. " * 9 + "Who won?",
            ["Ann raced Bob to th…", "the gate. Who won?"],
        ),
        ("细胞" * 50 + "什么是基因", ["细胞细胞细胞细胞细…", "胞细胞细胞什么是基因"]),
    ],
)
def test_a_long_question_keeps_its_end(text, lines):
    assert wrap_question(text, 20).split("\n") == lines


def test_an_explanation_shows_the_ends_of_long_questions_and_no_nan(written):
    passage = "A farmer sows wheat in a field beside the river. " * 9
    texts = [f"{passage}Who reaps it?", f"{passage}When does it rain?", "Name a violin sonata."]
    clf = LeidenClassifier().fit(texts, ["farming", None, "music"])
    ends = {text.split()[-1] for text in written(plot.explanation(clf, f"{passage}Why?")) if text}
    assert {"it?", "rain?", "Why?", "label)"} <= ends
    assert "nan" not in ends


def test_names_pass_over_phrasing_and_forms_of_one_word():
    lists = [
        ["following", "pounds", "pound", "cost"],
        ["tax", "following", "rate"],
        ["following"],
        [],
    ]
    assert choose_words(lists) == ["pounds, cost", "tax, rate", "following", ""]


def test_regions_are_named_by_their_words_as_the_bank_changes():
    texts = [f"{words} {n}" for words in ["Volcano lava", "Violin sonata"] for n in range(8)]
    model = LeidenClustering(3, resolution=0.1).fit(texts)

    def words():
        names = plot.semantic_map(model).artists_["centroids"].values()
        return {word for name in names for word in name.get_text().split(", ")}

    assert words() == {"volcano", "lava", "violin", "sonata"}
    model.remove(range(8))
    assert words() == {"violin", "sonata"}


def test_natural_order():
    ordered = [-3, 2, 10, "1.2", "1.10", "apple", "Éclair", "unit 9", "Unit 10", "Zebra"]
    names = ordered[3:]
    assert sort_naturally(ordered[2::-1]) == ordered[:3]
    assert sort_naturally(names[::-1]) == names


@pytest.mark.parametrize("label", ["什么是基因", "जीवविज्ञान", "\N{MATHEMATICAL SCRIPT CAPITAL A}"])
def test_a_label_is_drawn_with_any_font_that_has_its_letters(label):
    paths = {font.fname for font in font_manager.fontManager.ttflist if "Resort" not in font.name}
    if not any(font_manager.get_font(path).get_char_index(ord(label[0])) for path in paths):
        pytest.skip("needs a font for this script")
    X, y = topics(30, 2)
    clf = LeidenClassifier().fit(X, np.where(y == "topic 0", label, y))
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph .* missing")
        display = plot.semantic_map(clf, coordinates=X[:, :2])
        display.figure_.canvas.draw()
    assert label in legend_of(display)


def test_explanation_ranks_the_neighbours():
    X, y = topics(60)
    clf = LeidenClassifier().fit(X[1:], y[1:])
    display, table = plot.explanation(clf, X[0], coordinates=X[1:, :2]), clf.explain(X[:1])
    np.testing.assert_allclose(
        [bar.get_width() for bar in display.artists_["bars"]], table["similarity"]
    )
    np.testing.assert_allclose(display.artists_["neighbors"].get_offsets(), X[1:][table["id"], :2])
