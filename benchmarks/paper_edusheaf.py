"""The tables and the level sweep of the EduSheaf paper, with our default beside them.

The courses come from DATA/peerwise if it exists, and are otherwise downloaded.
"""

import signed
from common import keep_figure, run

from semgraph import plot


def table_2(options):
    for name in options.courses:
        course = signed.load_course(options.data, name)
        students, questions = course.data.nunique()
        answers, right = len(course.target), course.target.mean()
        print(f"{name}: {students} × {questions}, {answers} answers, {right:.1%} right")


def level_figures(options):
    for name, sweep in [("default", signed.levels), ("paper", signed.paper_levels)]:
        means = sweep(options).pivot_table("AUC", "model", "course")
        keep_figure(plot.level_sweep(means), f"edusheaf-levels-{name}")
    keep_figure(plot.framelet_filters(), "edusheaf-filters")


if __name__ == "__main__":
    run(
        __doc__,
        table_2,
        signed.quality,
        signed.table_4,
        signed.table_5,
        signed.ablations,
        level_figures,
        configure=signed.configure,
    )
