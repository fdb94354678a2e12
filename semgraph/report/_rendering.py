"""The pages' templates, and what they may use."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from math import isnan

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from semgraph.report._mastery import ENOUGH_ANSWERS, LEVELS
from semgraph.report._quiz import MIN_ANSWERS, MIN_CLASSMATES, MIN_STUDENTS
from semgraph.report._skills import MIN_TEXTS
from semgraph.report._wording import excerpt


def render(template: str, **values: object) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="replace")


def _points(points: float) -> str:
    return "–" if isnan(points) else f"{round(points, 2):z.15g}"


def _percent(share: float) -> str:
    return "–" if isnan(share) else f"{share:z.0%}"


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("semgraph.report"),
        autoescape=True,
        undefined=StrictUndefined,
        optimized=False,  # folding constants takes longer than the one rendering that it speeds up
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=_percent, of=_count, points=_points, excerpt=excerpt)
    style = (files("semgraph.report") / "templates" / "style.css").read_text("utf-8")
    environment.globals.update(
        style=Markup(style),
        # The page's security policy allows this one style sheet, and nothing else at all.
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        ENOUGH_ANSWERS=ENOUGH_ANSWERS,
        LEVELS=LEVELS,
        MIN_ANSWERS=MIN_ANSWERS,
        MIN_CLASSMATES=MIN_CLASSMATES,
        MIN_STUDENTS=MIN_STUDENTS,
        MIN_TEXTS=MIN_TEXTS,
    )
    return environment
