import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from selectolax.lexbor import LexborHTMLParser

from semgraph.report import write_report


@pytest.fixture(scope="session")
def simulate():
    """Make attempts by students s0, s1, … whose ability rises, at questions q0, q1, …"""

    def make(n_students=120, n_questions=24, seed=0, shift=0.0):
        rng = np.random.default_rng(seed)
        ability = np.sort(rng.normal(size=n_students))[:, None]
        chance = expit(1.5 * (ability - np.linspace(-1.2, 0.6, n_questions)) + shift)
        table = pd.DataFrame((rng.random(chance.shape) < chance).astype(float))
        table = table.rename(index="s{}".format, columns="q{}".format)
        return table.stack().rename_axis(["student", "activity"]).reset_index(name="score")

    return make


class Page:
    def __init__(self, html):
        self.html, self.tree = html, LexborHTMLParser(html)

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.tree.css(selector)]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def rows(self, selector):
        """Each row's other cells, by its first."""
        rows = self.tree.css(f"{selector} tbody tr")
        cells = [[" ".join(cell.text().split()) for cell in row.css("th, td")] for row in rows]
        return {first: rest for first, *rest in cells}


@pytest.fixture
def page_of(tmp_path):
    def write(attempts, **options):
        return Page(write_report(attempts, tmp_path / "r.html", **options).read_text("utf-8"))

    return write
