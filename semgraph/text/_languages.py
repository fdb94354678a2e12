"""Which language a text is in, and so which model reads a bank best."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from semgraph.text._markup import prose

#: A text is taken for English unless another language is this many times as likely. Short
#: texts and technical terms, such as "Tinea cruris", stay below it.
_FOREIGN_ODDS = 50
#: The multilingual model gains on other languages about four times what it loses on English.
_FOREIGN_SHARE = 0.2
#: Up to this share of a bank may be mistaken for some other language.
_STRAY_SHARE = 0.05
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 200, 300
_NO_LANGUAGE = "zxx"
#: One of these settles it for a text in ASCII, a hundred times as fast as the identifier.
_ENGLISH = re.compile(
    r"\b(?:the|what|which|how|why|when|where|who|and|with|your?|does|this)\b", re.I
)


def choose_model(texts: Iterable[str]) -> str:
    """``"multilingual"`` if enough of the texts are not English, and otherwise ``"minilm"``."""
    languages = sample_languages(texts)
    is_foreign = sum(language != "en" for language in languages) >= _FOREIGN_SHARE * len(languages)
    return "multilingual" if is_foreign else "minilm"


def main_languages(texts: Iterable[str]) -> list[str]:
    """The languages that more than a stray text or two are in."""
    languages = sample_languages(texts)
    least = _STRAY_SHARE * len(languages)
    return sorted(language for language, n in Counter(languages).items() if n > least)


def sample_languages(texts: Iterable[str], size: int = _SAMPLE_TEXTS) -> list[str]:
    """The languages of an even sample of the distinct texts, whatever their order."""
    distinct = sorted(set(texts))
    step = max(1, -(-len(distinct) // size))
    return [language_of(prose(text)) for text in distinct[::step]]


def language_of(text: str) -> str:
    """The ISO 639 code of a plain text's language."""
    if text.isascii() and _ENGLISH.search(text):
        return "en"
    odds = dict(_identifier().rank(text[:_SAMPLE_CHARACTERS]))
    odds.pop(_NO_LANGUAGE, None)
    best = max(odds, key=odds.__getitem__)
    return best if odds[best] > _FOREIGN_ODDS * odds["en"] else "en"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
