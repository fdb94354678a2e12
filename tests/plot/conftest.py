from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from toys import topics


@pytest.fixture(autouse=True)
def never_shows(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("a plot called show"))
    yield
    plt.close("all")


@pytest.fixture
def written():
    """Draws a display, and gives its texts by what they say."""

    def draw(display):
        display.figure_.canvas.draw()
        return {text.get_text(): text for text in display.figure_.findobj(plt.Text)}

    return draw


@pytest.fixture(scope="session")
def lessons():
    """Ten chapters of three lessons, each lesson a small cluster on the map."""
    X, y = topics(600, 30, width=32, noise=0.05)
    codes, rng = np.array([int(label.split()[1]) for label in y]), np.random.default_rng(0)
    labels = [f"Algebra > {c // 3 + 1} > {c // 3 + 1}.{c % 3 + 1} A lesson's name" for c in codes]
    points = rng.uniform(size=(30, 2))[codes] + rng.normal(scale=0.003, size=(600, 2))
    return SimpleNamespace(X=X, labels=labels, points=points)
