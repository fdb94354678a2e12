"""The community estimators."""

from typing import Any

CONVERTERS: dict[str, Any] = {}
