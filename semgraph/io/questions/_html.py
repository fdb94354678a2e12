"""A platform's HTML as the text that a student sees.

`plain_text` is part of the saved-model format, so what it does not know is rewritten here into
markup that it does know.
"""

import re
from html import escape, unescape

from semgraph.io._files import check_limit
from semgraph.text._markup import plain_text

MAX_HTML_TAGS = 20_000  # an HTML parser's time grows with the square of their nesting

#: The attributes of a tag, up to its ">".
ATTRIBUTES = r"""(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+"""
_ATTRIBUTE = re.compile(r"""([\w:-]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S*+))?""")
#: WIRIS (MathType) writes MathML with guillemets, so that an editor leaves it alone.
_WIRIS = r"«math\b(?:(?!«/?math\b).)*+«/math»"
_GUILLEMET = re.compile(r"&(?:[lr]aquo|#171|#187|#x[aAbB][bB]);")
_TAG_OR_EQUATION = re.compile(
    rf"<(?P<name>[a-zA-Z][\w:-]*+)(?P<attributes>\s{ATTRIBUTES})>(?P<math>(?=\s*+<math\b))?|{_WIRIS}",
    re.DOTALL,
)
_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*+(?:display\s*+:\s*+none|visibility\s*+:\s*+hidden"
    r"|(?:opacity|font-size)\s*+:\s*+0(?:\.0++)?[a-z%]*+)\s*+(?:[;!]|$)"
)
_HIDING_CLASSES = {"hidden", "qti-hidden", "qti-display-none"}
#: How Bootstrap's classes for showing and hiding start, from the widest screen down.
_DISPLAY_PREFIXES = ("d-xxl-", "d-xl-", "d-lg-", "d-md-", "d-sm-")
_SPOKEN_CLASSES = {
    "accesshide",
    "screenreader-only",
    "sr-only",
    "visually-hidden",
    "qti-visually-hidden",
}
#: A player, whose other content shows only in a browser that cannot play its source.
_PLAYER = re.compile(r"<(video|audio)\b(?:(?!</?(?:video|audio)\b).)*+</\1>", re.I | re.DOTALL)
_SOURCE = re.compile(rf"<source\s{ATTRIBUTES}>", re.I)


def from_html(markup: str) -> str:
    """The visible text, with equations as TeX."""
    markup = _GUILLEMET.sub(lambda entity: unescape(entity[0]), markup)
    n_tags = markup.count("<") + markup.count("«") * ("«math" in markup)
    check_limit("HTML tags in one text", n_tags, MAX_HTML_TAGS)
    if not n_tags and "&" not in markup:
        return " ".join(markup.split())
    markup = _PLAYER.sub(_first_source, markup)
    has_twins = "aria-hidden" in markup
    markup = _TAG_OR_EQUATION.sub(lambda found: _rewritten(found, has_twins), markup)
    # The wrapper makes it HTML for certain, so that a lone "&lt;" is read as "<".
    return plain_text(f"<div>{markup}</div>").strip()


def from_plain(text: str) -> str:
    """A text that is not HTML stays as it is, but for WIRIS's equations."""
    return re.sub(_WIRIS, lambda found: from_html(found[0]), text, flags=re.DOTALL).strip()


def read_attributes(written: str) -> dict[str, str]:
    """A tag's attributes in lower case."""
    return {name: value.strip("\"'") for name, value in _ATTRIBUTE.findall(written.lower())}


def _first_source(player: re.Match[str]) -> str:
    return (_SOURCE.search(player[0]) or player)[0]


def _has_hiding_class(classes: set[str]) -> bool:
    """Where that depends on the screen, as with ``d-none d-md-inline``, it is a wide one."""
    for prefix in _DISPLAY_PREFIXES:
        if any(name.startswith(prefix) for name in classes):
            return not classes.isdisjoint({f"{prefix}none", *_HIDING_CLASSES})
    return not classes.isdisjoint({"d-none", *_HIDING_CLASSES})


def _rewritten(found: re.Match[str], has_twins: bool) -> str:
    """An equation as WIRIS's own picture of it, and a hidden element as one that is skipped.

    Where a text ``has_twins``, what is shown is skipped, and its copy for screen readers is read.
    """
    if not found["name"]:
        return f'<img data-mathml="{escape(unescape(found[0]))}">'
    attributes = read_attributes(found["attributes"])
    classes = set(attributes.get("class", "").split())
    is_spoken = bool(classes & _SPOKEN_CLASSES)
    if has_twins and (is_spoken or found["math"] is not None):
        return found[0]
    has_hiding_style = _HIDING_STYLE.search(attributes.get("style", ""))
    if is_spoken or has_hiding_style or _has_hiding_class(classes) or "hidden" in attributes:
        return f'<{found["name"]} aria-hidden="true"{found["attributes"]}>'
    return found[0]
