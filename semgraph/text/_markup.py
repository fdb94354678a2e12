"""The one step from markup to text."""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh32_hexdigest

from semgraph.text._mathml import MATHML_ELEMENTS, script, to_tex

#: What `plain_text` leaves in place of a picture, a sound or a film.
MEDIA = re.compile(r"\[(?:image|media): [^\[\]\n]*\]")

#: TeX between any of the usual marks. Single dollars must hug it, which prices do not.
EQUATION = re.compile(
    r"""\$\$([^$]++)\$\$
    | \\\( ((?:(?!\\[()]).)++) \\\)
    | \\\[ ((?:(?!\\[\[\]]).)++) \\\]
    | (?<![a-zA-Z0-9\\])\$ (?!\s)([^$]++)(?<!\s) \$(?![a-zA-Z0-9])""",
    re.S | re.X,
)
_TEX_COMMAND = re.compile(r"\\(?:begin|end)\{[^{}]*\}|\\[a-zA-Z]+")
_LINK = re.compile(r"https?://\S+|(?<![\w./-])[\w./-]+\.(?:gif|jpe?g|png|svg|webp)\b", re.A | re.I)

_BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd"),
    *("details", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1"),
    *("h2", "h3", "h4", "h5", "h6", "header", "hr", "html", "legend", "li", "main", "nav", "ol"),
    *("p", "pre", "section", "summary", "table", "tbody", "tfoot", "thead", "tr", "ul"),
}
_CELLS = {"button", "option", "select", "td", "th"}
_PLAYERS = {"audio", "embed", "iframe", "object", "source", "video"}
_UNSEEN = {"head", "link", "meta", "rp", "rt", "script", "style", "template", "title", "xml"}
_INLINE = {
    *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "col", "colgroup", "del", "dfn"),
    *("em", "font", "i", "img", "input", "ins", "kbd", "label", "mark", "nobr", "q", "ruby", "s"),
    *("samp", "small", "span", "strike", "strong", "sub", "sup", "svg", "tt", "u", "var", "wbr"),
}
_ELEMENTS = _BLOCKS | _CELLS | _PLAYERS | _UNSEEN | _INLINE | MATHML_ELEMENTS

# Stricter than a browser, which takes "<b and c>" for a tag: some attribute must have a value.
_TAG = r"""
    <(?P<end>/?)(?P<name>[a-z][a-z0-9:-]*+)
    (?P<attributes>
        (?:\s++(?:allowfullscreen|checked|controls|disabled|hidden|nowrap|selected))*+
        \s++[\w:-]++\s*+(?==)(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+
        |\s++(?:border|controls|nowrap|selected)
    )?\s*+/?>"""
_ANGLE = re.compile(rf"{_TAG}|(?P<declaration><!--|<!doctype|<!\[(?:end)?if|<\?xml)|<", re.I | re.X)
_MENTION = re.compile(r"`| (?:tag|element)s?\b")
_AMPERSAND = re.compile(r"&(?:(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};)|(\w{1,32};))?")

#: An equation as an image from CodeCogs, Canvas, WordPress, Google Charts, mimeTeX or Moodle.
_TEX_IN_ADDRESS = re.compile(
    r"codecogs\.com/[^?]*\?(?P<plain>.*)|(?:mime|math)tex\.cgi\?(?P<cgi>.*)"
    r"|/equation_images/(?P<twice>[^?]*)|(?:latex\.php\?latex|cht=tx&.*chl)=(?P<form>[^&]*)",
    re.S,
)
_EQUATION_CLASS = re.compile(r"\b(?:la)?tex(?:render)?\b|equation|formula|\bmath\b", re.I)
_TEX_STYLE = re.compile(
    r"\\(?:color\s*\{\w*\}|dpi\{\d+\}|(?:bg|fn)_[a-z]+"
    r"|(?:bf|[dD]isplaystyle|[hH]uge|inline|[lL]arge|LARGE|small|tiny)(?![a-zA-Z]))"
)
_LONGEST_ADDRESS = 40
_KEPT_SPACE = "\N{NO-BREAK SPACE}"


def plain_text(text: str) -> str:
    r"""What a reader sees in a text that may be HTML.

    Blocks become lines, and equations become TeX between ``\(`` and ``\)``. Any other picture
    leaves its description and ``[image: its address]``, so that questions which differ only in
    a picture stay apart. A text without tags only has its entities decoded.

    Examples
    --------
    >>> plain_text('<p dir="ltr">Is x<sup>2</sup> &ge; 0?<br></p>')
    'Is x^2 ≥ 0?'
    >>> plain_text("Is a<b and c>d?")
    'Is a<b and c>d?'
    """
    if not _is_html(text):
        return _AMPERSAND.sub(lambda m: html.unescape(m[0]) if _is_entity(m) else m[0], text)
    lines = (_tidy(line) for line in _read(LexborHTMLParser(_escape_strays(text))).split("\n"))
    return "\n".join(filter(None, lines)).strip()


def readable_text(text: str) -> str:
    """A question on one line and without its markup, as a table would show it.

    Parameters
    ----------
    text : str
        Plain text or HTML.

    Returns
    -------
    line : str
        Its words, with equations as TeX and ``[picture]`` for each picture, sound or film.

    Examples
    --------
    >>> from semgraph.text import readable_text
    >>> readable_text('<p>Name this <b>cell</b>.</p><img src="cell.png">')
    'Name this cell. [picture]'
    """
    return " ".join(MEDIA.sub("[picture]", plain_text(text)).split())


def prose(text: str) -> str:
    """The plain text with a line break in place of each equation, TeX command, picture and link."""
    text = plain_text(text)
    for pattern in (MEDIA, _LINK, EQUATION, _TEX_COMMAND):
        text = pattern.sub("\n", text)
    return text


def _is_html(text: str) -> bool:
    """Whether some tag cannot be an inequality, a type such as ``List<a>`` or a tag's name."""
    start, opened = len(text) - len(text.lstrip()), set()
    for tag in _ANGLE.finditer(text):
        name = _name(tag)
        if tag["end"] and name in opened:
            return True
        if name in _ELEMENTS and not _MENTION.match(text, tag.end()):
            opens_text = name in _BLOCKS and tag.start() == start and text[tag.end() :][:1] != " "
            if tag["end"] or tag["attributes"] or name == "br" or opens_text:
                return True
            opened.add(name)
    return False


def _name(tag: re.Match[str]) -> str:
    """The name without its XML prefix, as in Word's ``o:p`` and journals' ``mml:math``."""
    return (tag["name"] or "").lower().rpartition(":")[2]


def _is_entity(found: re.Match[str]) -> bool:
    return bool(found[1]) or found[2] in html5


def _escape_strays(text: str) -> str:
    """Escape each ``<`` and ``&`` that an author meant as itself, which a parser would swallow."""
    closed = {_name(tag) for tag in _ANGLE.finditer(text) if tag["end"]}

    def escape(tag: re.Match[str]) -> str:
        name = _name(tag)
        if name in MATHML_ELEMENTS:
            return tag[0].replace(tag["name"], name, 1)
        is_markup = name in _ELEMENTS or name in closed or tag["attributes"] or tag["declaration"]
        return tag[0] if is_markup else f"&lt;{tag[0][1:]}"

    text = _AMPERSAND.sub(lambda m: m[0] if _is_entity(m) else f"&amp;{m[0][1:]}", text)
    return _ANGLE.sub(escape, text)


class _Open(NamedTuple):
    """An element whose children are being read."""

    node: LexborNode
    children: Iterator[LexborNode]
    parts: list[str]
    is_preformatted: bool


def _read(page: LexborHTMLParser) -> str:
    """Children first, on a stack of our own: unclosed tags nest deeper than Python recurses."""
    has_tex_scripts = page.css_first('script[type^="math/tex"]') is not None
    seen: list[str] = []
    roots = [] if page.root is None else [page.root]
    stack = [_Open(root, root.iter(include_text=True), [], False) for root in roots]
    while stack:
        top = stack[-1]
        child = next(top.children, None)
        if child is None:
            stack.pop()
            (stack[-1].parts if stack else seen).append(_write(top.node, top.parts))
        elif child.is_text_node:
            words = child.text()
            if top.is_preformatted:
                top.parts.append(words.expandtabs(4).replace(" ", _KEPT_SPACE))
            elif words.strip() or top.node.tag not in MATHML_ELEMENTS:
                top.parts.append(re.sub(r"[\t\n\r]", " ", words))
        elif child.is_element_node and not _is_copy(child, has_tex_scripts):
            is_preformatted = top.is_preformatted or child.tag == "pre"
            stack.append(_Open(child, child.iter(include_text=True), [], is_preformatted))
    return "".join(seen)


def _is_copy(node: LexborNode, has_tex_scripts: bool) -> bool:
    """MathJax, KaTeX and Canvas write each equation twice: once to show, and once to be read."""
    attributes = node.attributes
    classes = attributes.get("class") or ""
    if "hidden-readable" in classes:
        return node.css_first("math") is not None
    return attributes.get("aria-hidden") == "true" or (has_tex_scripts and "MathJax" in classes)


def _write(node: LexborNode, parts: list[str]) -> str:
    """An element as text, given its children as text."""
    tag, inner = node.tag or "", "".join(parts)
    attributes = {name: value or "" for name, value in node.attributes.items()}
    if tag == "script" and attributes.get("type", "").startswith("math/tex"):
        return _equation(html.unescape(inner))
    if tag in _UNSEEN:
        return ""
    if tag in MATHML_ELEMENTS:
        tex = to_tex(tag, attributes, parts)
        return _equation(tex) if tag == "math" else tex
    if tag in ("sub", "sup"):
        is_ordinal = tag == "sup" and inner in ("st", "nd", "rd", "th")
        return inner if is_ordinal else script("^" if tag == "sup" else "_", inner)
    if tag == "img":
        return _image(attributes)
    if tag == "svg":
        return inner + _placeholder("image", f"data:{node.html}")
    if tag in _PLAYERS and (address := attributes.get("src") or attributes.get("data")):
        return _placeholder("media", address)
    if tag == "input" and attributes.get("type", "text") in ("text", "number"):
        return " ____ "
    gap = "\n" if tag in _BLOCKS else " " if tag in _CELLS else ""
    return f"{gap}{inner}{gap}"


def _image(attributes: dict[str, str]) -> str:
    address, description = attributes.get("src", ""), attributes.get("alt", "")
    if tex := attributes.get("data-equation-content") or attributes.get("data-latex"):
        return _equation(tex)
    if mathml := attributes.get("data-mathml"):  # MathType stands other signs in for XML's
        return plain_text(mathml.translate(str.maketrans("«»¨§", '<>"&')))
    if description and _EQUATION_CLASS.search(attributes.get("class", "")):
        return _equation(description.removeprefix("LaTeX:"))
    if found := _TEX_IN_ADDRESS.search(address):
        tex = found[found.lastgroup or 0]
        tex = unquote(tex.replace("+", " ") if found["form"] else tex)
        tex = unquote(tex) if found["twice"] else tex
        return _equation(tex.replace("&space;", " "))
    return f" {description}{_placeholder('image', address)}"


def _equation(tex: str) -> str:
    tex = " ".join(_TEX_STYLE.sub(" ", tex).split()).strip("$")
    return rf"\({tex}\)" if tex else ""


def _placeholder(kind: str, address: str) -> str:
    """A long address, such as one that holds the picture itself, is cut down to a digest."""
    name = re.sub(r"[\[\]\s]", "_", unquote(address).removeprefix("@@PLUGINFILE@@/"))
    if len(name) > _LONGEST_ADDRESS:
        file = "" if name.startswith("data:") else name.partition("?")[0].rpartition("/")[2]
        name = f"{file[-_LONGEST_ADDRESS:]} {xxh32_hexdigest(name.encode())}".strip()
    return f" [{kind}: {name}] " if name else " "


def _tidy(line: str) -> str:
    """Single spaces, apart from the indentation that an author asked for."""
    line, words = line.lstrip(" "), line.split()
    indent = len(line) - len(line.lstrip(_KEPT_SPACE))
    return " " * indent + " ".join(words) if words else ""
