"""Questions' texts as a reader wants them: without markup, and with simple TeX as its symbols."""

import re
from html.entities import html5
from unicodedata import name

import pandas as pd

from semgraph.text import readable_text

#: Longer texts are cut in the middle, since a question's last words say what it asks.
_LONGEST_TEXT, _KEPT_END = 260, 110
#: Commands that only set a size, a font or a colour, or that mark where an equation is.
_STYLE = re.compile(
    r"\\(?:[lL]arge|LARGE|[hH]uge|small|normalsize|bf|it|rm|tt|displaystyle|left|right)(?![a-zA-Z])\s*"
    r"|\\(?:text)?color\s*\{\w+\}\s*|\\(?:text|math)(?:bf|it|rm|tt)?(?![a-zA-Z])|\\[()\[\]]|\$\$"
)
_FRACTION = re.compile(r"(\d\s*)?\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}")
#: Braces that are no command's argument and no script, and those of a script of one character.
_GROUP = re.compile(r"(?<![\\_^}\w])\{((?:[^{}]|\{[^{}]*\})*+)(?<!\\)\}|(?<=[_^])\{(\w)\}")
_COMMAND = re.compile(r"\\([a-zA-Z]+)")
_GAP = re.compile(r"(\\[a-zA-Z]+|\})\s+(?=\{)")
#: These have the same name in HTML, as the Greek letters do. Others, such as sup, mean otherwise.
_AS_IN_HTML = re.compile(
    "cup|cap|in|notin|subset(eq)?|supset(eq)?|times|div|[lg]eq?|ne|pm|approx|equiv|int|sum|prod"
    "|forall|[Rr]ightarrow|[Ll]eftarrow|wedge|vee|bowtie|emptyset"
)
_SYMBOLS = {"cdot": "·", "neq": "≠", "infty": "∞", "sqrt": "√", "to": "→", "ldots": "…"}


def plain_wording(text: object) -> str:
    """On one line. What cannot be shown as symbols stays as its TeX."""
    if pd.isna(text):
        return ""
    words, n_styles = _STYLE.subn("", readable_text(str(text)))
    if n_styles:  # so its braces are TeX's, and not those of a set
        words = _GROUP.sub(lambda group: group[1] or group[2] or "", _GAP.sub(r"\1", words))
    return _FRACTION.sub(_fraction, _COMMAND.sub(_symbol, words))


def excerpt(text: object) -> str:
    """The plain wording, short enough to scan."""
    if len(words := plain_wording(text)) <= _LONGEST_TEXT:
        return words
    return f"{words[: _LONGEST_TEXT - _KEPT_END].rstrip()} … {words[-_KEPT_END:].lstrip()}"


def _fraction(found: re.Match[str]) -> str:
    """In brackets where a neighbour could be read as part of it, as in 2½ or ½x."""
    whole, *parts = found.groups("")
    written = "/".join(part if part.isdigit() or len(part) == 1 else f"({part})" for part in parts)
    is_touched = whole or re.match(r"\s*[(^√]|\w", found.string[found.end() :])
    return f"{whole}({written})" if is_touched else written


def _symbol(command: re.Match[str]) -> str:
    symbol = html5.get(f"{command[1]};", " ")
    is_same = _AS_IN_HTML.fullmatch(command[1]) or name(symbol[0], "").startswith("GREEK")
    return symbol if is_same else _SYMBOLS.get(command[1], command[0])
