"""QTI. Canvas files a question under the bank that holds it, so each label becomes a bank."""

import posixpath
from collections.abc import Collection, Iterator
from html import escape

import pandas as pd
from xxhash import xxh3_128_hexdigest

from semgraph._core.exceptions import warn
from semgraph.io._files import pack
from semgraph.io._xml import parse_xml
from semgraph.io.questions._package import resolve_link
from semgraph.io.questions.qti._qti1 import bank_title
from semgraph.io.questions.writing._edits import Original, edited, find_spans, root_tag

_ROOT = "questestinterop"
_UNFILED = "Unfiled Questions"  # Canvas's own bank for questions that have none
_MANIFEST, _QUIZ_SETTINGS = "imsmanifest.xml", "assessment_meta.xml"
#: Where Canvas's export of a course has its banks, and what its manifest calls them.
_BANK_FILE = "non_cc_assessments/{}.xml.qti"
_BANK_TYPE = "associatedcontent/imscc_xmlv1p1/learning-application-resource"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = {"xmlns": "http://www.imsglobal.org/xsd/ims_qtiasiv1p2"}
_EMPTY_MANIFEST = f"""{_DECLARATION}\
<manifest identifier="banks" xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1">
  <metadata><schema>IMS Content</schema><schemaversion>1.1.3</schemaversion></metadata>
  <organizations/>
  <resources>
  </resources>
</manifest>
"""


def rewrite_qti(original: Original, plan: pd.DataFrame, as_package: bool) -> bytes:
    """Questions are removed where they lie, unless that cannot be all."""
    texts = original.documents
    roots = {
        n: find_spans(text, [_ROOT])[0] for n, text in texts.items() if root_tag(text) == _ROOT
    }
    is_relabelled = plan["new_label"].notna().any()
    if not plan["member"].isin(roots).all():
        _refuse_labels(is_relabelled, "QTI 2 or 3")
        return original.with_texts(_without_files(texts, set(plan["member"][~plan["is_kept"]])))
    if is_blackboards := any("<bbmd_" in texts[name] for name in roots):
        _refuse_labels(is_relabelled, "Blackboard's QTI")
    # A course has copies of its questions, and a quiz that draws at random needs all of its own.
    is_simple = len(roots) == 1 and "selection_number" not in texts[next(iter(roots))]
    is_simple &= bool(original.archive) or not as_package
    if is_blackboards or (is_simple and not is_relabelled):
        parts = plan.groupby("member")
        return original.with_texts(
            {name: _without_items(texts[name], rows) for name, rows in parts}
        )

    _warn_of_quizzes([texts[name] for name in roots])
    banks = dict(_banks({name: texts[name] for name in roots}, plan))
    declared = {key: value for root in roots.values() for key, value in root.attributes.items()}
    if not (as_package or original.archive):
        text, root = texts[""], roots[""]
        inside = (root.content_start, root.content_stop, "".join(banks.values()) + "\n")
        return original.with_texts({"": edited(text, [inside])})
    opening = "".join(f' {key}="{escape(value)}"' for key, value in (_NAMESPACE | declared).items())
    files = {
        _BANK_FILE.format(
            xxh3_128_hexdigest(ident.encode())
        ): f"{_DECLARATION}<{_ROOT}{opening}>{bank}\n</{_ROOT}>\n"
        for ident, bank in banks.items()
    }
    settings = {name for name in texts if posixpath.basename(name) == _QUIZ_SETTINGS}
    changed = _without_files(texts, {*roots, *settings})
    manifest = changed.get(_MANIFEST) or texts.get(_MANIFEST, _EMPTY_MANIFEST)
    files[_MANIFEST] = _with_resources(manifest, dict(zip(banks, files, strict=True)))
    return original.with_texts(changed | files) if original.archive else pack(files)


def _refuse_labels(is_relabelled: bool, name: str) -> None:
    if is_relabelled:
        raise ValueError(
            f"The file is in {name}, in which semgraph can drop questions but not file them. "
            "Export the bank as Moodle XML, GIFT, a table or Canvas's QTI 1.2."
        )


def _without_items(text: str, plan: pd.DataFrame) -> str:
    items = find_spans(text, ["item"])
    return edited(text, [items[place].removal(text) for place in plan["place"][~plan["is_kept"]]])


def _warn_of_quizzes(texts: list[str]) -> None:
    quizzes = (quiz for text in texts for quiz in find_spans(text, ["assessment"], depth=1))
    if titles := list(dict.fromkeys(quiz.attributes.get("title", "") for quiz in quizzes)):
        warn(
            f"The new file has question banks in place of the quizzes {titles[:10]}, so that "
            "importing it makes no second copy of a quiz. Their settings are only in the old file."
        )


def _banks(texts: dict[str, str], plan: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Each label's ``ident`` and element. A bank that was there keeps its own, and its settings."""
    heads: dict[str, tuple[str | None, str]] = {}
    for text in texts.values():
        for bank in find_spans(text, ["objectbank"]):
            for about in find_spans(whole := bank.of(text), ["qtimetadata"], depth=1)[:1]:
                title = bank_title(parse_xml(about.of(whole)))
                heads.setdefault(title, (bank.attributes.get("ident"), about.of(whole)))
    items = {name: find_spans(text, ["item"]) for name, text in texts.items()}
    kept = plan[plan["is_kept"]]
    titles = kept["new_label"].where(kept["new_label"].notna(), kept["label"].astype(object))
    for title, rows in kept.groupby(titles.where(titles.notna(), _UNFILED), sort=False):
        field = f"<fieldlabel>bank_title</fieldlabel><fieldentry>{escape(title)}</fieldentry>"
        new = f"<qtimetadata><qtimetadatafield>{field}</qtimetadatafield></qtimetadata>"
        ident, head = heads.get(title, (None, new))
        ident = ident or f"g{xxh3_128_hexdigest(title.encode())}"
        own = (
            items[name][place].of(texts[name]) for name, place in rows[["member", "place"]].values
        )
        content = "\n    ".join([f'\n  <objectbank ident="{escape(ident)}">', head, *own])
        yield ident, f"{content}\n  </objectbank>"


def _with_resources(manifest: str, files: dict[str, str]) -> str:
    listed = "".join(
        f'  <resource identifier="{escape(ident)}" type="{_BANK_TYPE}" href="{name}">'
        f'<file href="{name}"/></resource>\n  '
        for ident, name in files.items()
    )
    lists = find_spans(manifest, ["resources"])
    return edited(manifest, [resources.addition(manifest, listed) for resources in lists[:1]])


def _without_files(texts: dict[str, str], removed: Collection[str]) -> dict[str, str | None]:
    """A package's changes: without the ``removed`` documents, and without the links to them."""
    changed: dict[str, str | None] = dict.fromkeys(removed)
    for name in texts.keys() - removed:
        text, gone = texts[name], []
        for link in find_spans(text, ["resource", "assessmentItemRef", "qti-assessment-item-ref"]):
            addresses = (element.get("href") for element in parse_xml(link.of(text)).iter())
            if resolve_link(name, next(filter(None, addresses), "")) in removed:
                gone.append(link)
        if gone:
            text = edited(text, [link.removal(text) for link in gone])
            ids = {link.attributes.get("identifier", "") for link in gone}
            references = find_spans(text, ["dependency"])
            stale = [span for span in references if span.attributes.get("identifierref") in ids]
            changed[name] = edited(text, [span.removal(text) for span in stale])
    return changed
