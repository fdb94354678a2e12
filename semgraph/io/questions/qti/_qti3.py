"""QTI 3, which is QTI 2 with names such as ``qti-item-body`` in place of ``itemBody``."""

from xml.etree.ElementTree import Element

_PREFIX = "qti-"


def as_qti2(root: Element) -> Element:
    """A document with QTI 2's names for its elements and their attributes, edited in place."""
    for element in root.iter() if root.tag.startswith(_PREFIX) else ():
        if element.tag.startswith(_PREFIX):
            element.tag = _camel_case(element.tag.removeprefix(_PREFIX))
            element.attrib = {_camel_case(name): value for name, value in element.items()}
    return root


def _camel_case(name: str) -> str:
    first, *others = name.split("-")
    return first + "".join(map(str.capitalize, others))
