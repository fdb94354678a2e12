"""MathML as TeX, one element at a time."""

import re

_TOKENS = {"mi", "mn", "mo", "ms", "mtext"}
#: Element → the marks that its second and third children take.
_SCRIPTS = {
    "msub": "_",
    "msup": "^",
    "msubsup": "_^",
    "munder": "_",
    "mover": "^",
    "munderover": "_^",
}
_ROWS = {"math", "menclose", "mmultiscripts", "mpadded", "mrow", "mstyle", "mtd"}
_OTHERS = {"mfenced", "mfrac", "mroot", "msqrt", "mspace", "mtable", "mtr", "mphantom"}
_ANNOTATIONS = {"annotation", "annotation-xml", "semantics"}
MATHML_ELEMENTS = {*_TOKENS, *_SCRIPTS, *_ROWS, *_OTHERS, *_ANNOTATIONS, "mprescripts"}

_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")


def to_tex(tag: str, attributes: dict[str, str], children: list[str]) -> str:
    """An element's TeX, given its children's. The author's own TeX is preferred."""
    inner = "".join(children)
    match tag, children:
        case "math", _:
            return attributes.get("alttext") or inner
        case "semantics", [shown, *annotations]:
            return next(filter(None, annotations), shown)
        case (("annotation" | "annotation-xml" | "mphantom"), _):
            return inner if "tex" in attributes.get("encoding", "").lower() else ""
        case "mfrac", [above, below]:
            return rf"\frac{{{above}}}{{{below}}}"
        case "msqrt", _:
            return rf"\sqrt{{{inner}}}"
        case "mroot", [radicand, degree]:
            return rf"\sqrt[{degree}]{{{radicand}}}"
        case "mfenced", _:
            return attributes.get("open", "(") + ",".join(children) + attributes.get("close", ")")
        case "mtable", _:
            return r"\begin{matrix}" + r" \\ ".join(children) + r"\end{matrix}"
        case "mtr", _:
            return " & ".join(children)
        case (("mspace" | "mtext"), _):
            return f" {inner} "
        case "mi", [name] if len(name.strip()) > 1:  # a function, such as sin
            return f" {name} "
        case _, [base, *scripts] if tag in _SCRIPTS:
            return base.rstrip() + "".join(map(script, _SCRIPTS[tag], scripts))
    return _INVISIBLE_OPERATORS.sub("", inner).strip() if tag in _TOKENS else inner


def script(mark: str, content: str) -> str:
    """A superscript (``^``) or subscript (``_``), in braces if it needs them."""
    bare = content.strip()
    if not bare:
        return content
    written = mark + (bare if len(bare) == 1 else f"{{{bare}}}")
    return f"{written} " if content[-1].isspace() else written
