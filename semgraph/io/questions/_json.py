"""JSON lines, or a JSON list, as a table with a row for each object and a column for each key."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from semgraph.io._files import check_limit
from semgraph.io.tables._delimited import MAX_CELLS, MAX_COLUMNS
from semgraph.io.tables._table import Table, plain_name

_START = re.compile(r'\s*+(?:\{\s*+"|\[\s*+[{"])')
_SPACE = re.compile(r"\s*+")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # JSON can spell these, but no file can hold them
_LIST_KEYS = ("questions", "items", "data")
_LONGEST_KEY = 200
#: Numbers stay as they are written, so that an id keeps every digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_ADVICE = 'Write an object for each question, such as {"text": "Why?"}, in a list or one to a line.'


def is_json(text: str) -> bool:
    return bool(_START.match(text))


def json_table(text: str, option_keys: Collection[str]) -> Table:
    """``option_keys`` are the plain names of the keys that hold a question's options."""
    rows = [dict(_cells(record, option_keys)) for record in _records(text)]
    header = list(dict.fromkeys(key for row in rows for key in row))
    check_limit("columns", len(header), MAX_COLUMNS)
    check_limit("cells", len(rows) * len(header), MAX_CELLS)
    cells = pd.DataFrame(rows, range(1, len(rows) + 1), header, object)
    return Table(header, [], None, lambda _: cells.set_axis(range(len(header)), axis=1))


def _records(text: str) -> list[dict[str, Any]]:
    records = list(_values(text))
    if len(records) == 1 and isinstance(whole := records[0], dict):
        # One object may be one question, or hold the list of them beside a title.
        if lists := [whole[key] for key in _LIST_KEYS if _is_list_of_objects(whole.get(key))]:
            records = lists[:1]
        elif all(isinstance(value, dict | list) for value in whole.values()):
            raise ValueError(f"The JSON is one object, with the keys {[*whole][:5]}. {_ADVICE}")
    records = [one for value in records for one in (value if isinstance(value, list) else [value])]
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ValueError(f"Entry {number} of the JSON is not an object. {_ADVICE}")
    return records


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(entry, dict) for entry in value)


def _values(text: str) -> Iterator[Any]:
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
        yield value


def _cells(record: dict[str, Any], option_keys: Collection[str]) -> Iterator[tuple[str, str]]:
    """The keys of an inner object become columns such as ``question.stem``."""
    for key, value in record.items():
        if isinstance(value, dict) and plain_name(key) not in option_keys:
            entries = {f"{key[:_LONGEST_KEY]}.{inner}": part for inner, part in value.items()}
        else:
            entries = {key: value}
        for name, entry in entries.items():
            texts = _texts(entry)
            is_options = isinstance(entry, dict | list) and plain_name(name) in option_keys
            yield name, json.dumps(texts) if is_options and texts else " | ".join(texts)


def _texts(value: Any) -> list[str]:
    """A value's texts. Options may be ``{"A": "Mars"}``, or objects with the key "text"."""
    if isinstance(value, dict):
        value = value.get("text", list(value.values()))
    parts = value if isinstance(value, list) else [value]
    parts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    texts = (str(part).lower() if isinstance(part, bool) else part for part in parts)
    return [_NOT_TEXT.sub("\ufffd", text) for text in texts if isinstance(text, str)]
