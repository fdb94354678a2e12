"""What a workbook remembers in its document properties, where no deleted sheet takes it along."""

import json
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass, field
from itertools import count, takewhile
from typing import Self

PREFIX = "semgraph "
_PROPERTY_CHARACTERS = 250  # Excel cuts a property off at 255


@dataclass(frozen=True)
class Memory:
    """The workbook as it was written. The names of the fields are format.

    ``labels`` has each label's description, if it has one, and ``syllabus`` the descriptions that
    ``--label-names`` last gave. ``source`` is the digest of the file that it was made from, if it
    took a person's own work from there.
    """

    read_me: list[str] = field(default_factory=list)
    labels: dict[str, str | None] = field(default_factory=dict)
    syllabus: dict[str, str] = field(default_factory=dict)
    source: str | None = None

    def to_properties(self) -> dict[str, str]:
        """In base 64, which no spreadsheet trims or escapes."""
        text = b64encode(json.dumps(asdict(self)).encode()).decode()
        starts = enumerate(range(0, len(text), _PROPERTY_CHARACTERS), 1)
        return {f"{PREFIX}{i}": text[start : start + _PROPERTY_CHARACTERS] for i, start in starts}

    @classmethod
    def from_properties(cls, properties: dict[str, str]) -> Self:
        """Without the properties, as in a workbook of release 0.3, only the sheets speak."""
        names = takewhile(properties.__contains__, (f"{PREFIX}{i}" for i in count(1)))
        try:
            saved = json.loads(b64decode("".join(properties[name] for name in names)))
            return cls(saved["read_me"], saved["labels"], saved["syllabus"], saved["source"])
        except (KeyError, TypeError, ValueError):
            return cls()
