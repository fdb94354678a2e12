"""JSON lines, or a JSON list, as a table with a row for each object and a column for each key."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from semgraph.io._files import check_limit
from semgraph.io.questions._columns import usual_names
from semgraph.io.tables._delimited import MAX_CELLS, MAX_COLUMNS
from semgraph.io.tables._table import Table, plain_name

_START = re.compile(r'\s*+(?:\{\s*+"|\[\s*+[{"])')
_SPACE = re.compile(r"\s*+")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # JSON can spell these, but no file can hold them
_LIST_KEYS = ("questions", "items", "data", "results", "records")
_OPTION_KEYS, _LABEL_KEYS = usual_names("options"), usual_names("label")
_WORDING_KEYS = ("text", "name", "title", "value")  # of an object that is an option or a tag
_LONGEST_KEY = 200
_ADVICE = 'Write an object for each question, such as {"text": "Why?"}, in a list or one to a line.'


class Number(str):
    """A number as it is written, so that an id keeps every digit."""


_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=lambda _: None)


def is_json(text: str) -> bool:
    return bool(_START.match(text))


def json_table(text: str, text_key: str | None) -> Table:
    values = [value for value, _ in json_values(text)]
    rows = [dict(_cells(record)) for record in find_records(values, text_key)]
    header = list(dict.fromkeys(key for row in rows for key in row))
    check_limit("columns", len(header), MAX_COLUMNS)
    check_limit("cells", len(rows) * len(header), MAX_CELLS)
    cells = pd.DataFrame(rows, range(1, len(rows) + 1), header, object)
    return Table(header, [], None, lambda _: cells.set_axis(range(len(header)), axis=1))


def find_records(values: list[Any], text_key: str | None) -> list[dict[str, Any]]:
    """The questions among a file's values."""
    records = values
    if len(records) == 1 and isinstance(whole := records[0], dict):
        # One object may be one question, or hold the list of them beside a title.
        if lists := [whole[key] for key in _LIST_KEYS if _is_list_of_objects(whole.get(key))]:
            records = lists[:1]
        elif key := _unknown_list(whole, text_key):
            raise ValueError(
                f"The JSON is one object, with a list under {key!r:.40}. If that list holds the "
                "questions, rename its key to 'questions'. If the object is one question, pass "
                "text= with the key of its text."
            )
        elif all(isinstance(value, dict | list) for value in whole.values()):
            raise ValueError(f"The JSON is one object, with the keys {[*whole][:5]}. {_ADVICE}")
    records = [one for value in records for one in (value if isinstance(value, list) else [value])]
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ValueError(f"Entry {number} of the JSON is not an object. {_ADVICE}")
    return records


def _unknown_list(whole: dict[str, Any], text_key: str | None) -> str | None:
    """The key of a list of objects, in an object that has no question's text of its own."""
    lists = [key for key, value in whole.items() if _is_list_of_objects(value)]
    others = map(plain_name, whole.keys() - lists)
    return lists[0] if lists and usual_names("text", text_key).isdisjoint(others) else None


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(entry, dict) for entry in value)


def json_values(text: str) -> Iterator[tuple[Any, slice]]:
    end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = _DECODER.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise ValueError(
                f"The JSON is damaged ({error}). Mend it or export it again."
            ) from None
        except RecursionError:
            raise ValueError(f"The JSON is nested too deep to be read. {_ADVICE}") from None
        yield value, slice(space.end(), end)


def _cells(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The keys of an inner object become columns such as ``question.stem``."""
    for key, value in record.items():
        if isinstance(value, dict) and plain_name(key) not in _OPTION_KEYS:
            entries = {f"{key[:_LONGEST_KEY]}.{inner}": part for inner, part in value.items()}
            if plain_name(key) in _LABEL_KEYS and (wording := _wording(value)):
                entries[key] = wording
        else:
            entries = {key: value}
        for name, entry in entries.items():
            texts = _texts(entry)
            is_options = isinstance(entry, dict | list) and plain_name(name) in _OPTION_KEYS
            yield name, json.dumps(texts) if is_options and texts else " | ".join(texts)


def _wording(entry: dict[str, Any]) -> Any:
    return next((entry[key] for key in _WORDING_KEYS if key in entry), None)


def _texts(value: Any) -> list[str]:
    """A value's texts. Options may be ``{"A": "Mars"}``, or a list of objects."""
    if isinstance(value, dict):
        value = value.get("text", list(value.values()))
    parts = value if isinstance(value, list) else [value]
    parts = [_wording(part) if isinstance(part, dict) else part for part in parts]
    texts = (str(part).lower() if isinstance(part, bool) else part for part in parts)
    return [str(_NOT_TEXT.sub("\ufffd", text)) for text in texts if isinstance(text, str)]
