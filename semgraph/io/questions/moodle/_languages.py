"""A text that Moodle holds in several languages, of which a student sees one."""

import re

from semgraph.io.questions._html import ATTRIBUTES, read_attributes

_BLOCK = re.compile(
    r"\{\s*+mlang\s++([\w\s,-]++)\}((?:(?!\{\s*+mlang\b).)*+)\{\s*+mlang\s*+\}", re.I | re.DOTALL
)
_MARKED = re.compile(r"mlang|multilang|<lang\b|\[\[\s*+lang\b", re.I)
_STACK_TAG = re.compile(r"""\[\[\s*+(?:lang\s++code=["']([\w\s,-]++)["']|/\s*+lang)\s*+\]\]""")
_SPAN = re.compile(rf"<(/?)(span|lang)\b({ATTRIBUTES})>", re.I)
_FALLBACK = "other"  # the block for every language that has none of its own


def first_language(markup: str) -> str:
    """The code of a text's first language, or "" if it names none."""
    block = _BLOCK.search(_spans_as_blocks(markup)) if _MARKED.search(markup) else None
    return _languages(block)[0] if block else ""


def one_language(markup: str, preferred: str = "") -> str:
    """The text in the ``preferred`` language, or else its fallback, or else its first."""
    if not _MARKED.search(markup):
        return markup
    markup = _spans_as_blocks(markup)
    offered = [code for block in _BLOCK.finditer(markup) for code in _languages(block)]
    wanted = [preferred, _FALLBACK] if preferred else []
    chosen = next((code for code in wanted + offered if code in offered), "")
    return _BLOCK.sub(lambda block: block[2] * (chosen in _languages(block)), markup)


def _languages(block: re.Match[str]) -> list[str]:
    return [code.strip().lower().replace("-", "_") for code in block[1].split(",")]


def _spans_as_blocks(markup: str) -> str:
    """``<span lang="en" class="multilang">`` as ``{mlang en}``, and its end as ``{mlang}``.

    STACK's ``[[lang code="en"]]`` is such a span too.
    """
    opened: list[str] = []  # the language of each open span, which most do not have

    def rewritten(tag: re.Match[str]) -> str:
        is_end, name, written = tag.groups()
        if is_end:
            return "{mlang}" if opened and opened.pop() else tag[0]
        attributes = read_attributes(written)
        is_marked = name.lower() == "lang" or "multilang" in attributes.get("class", "").split()
        opened.append(attributes.get("lang", "") if is_marked else "")
        return f"{{mlang {opened[-1]}}}" if opened[-1] else tag[0]

    return _SPAN.sub(rewritten, _STACK_TAG.sub(r"{mlang \1}", markup))
