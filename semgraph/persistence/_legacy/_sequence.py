"""The sequence estimators."""

from typing import Any

CONVERTERS: dict[str, Any] = {}
