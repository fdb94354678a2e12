"""The words that languages have for months and days, from Unicode's locale data."""

import re
from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

from babel import Locale

#: The languages that are tried after English. Each costs some milliseconds to load.
LANGUAGES = (
    *("af", "ar", "bg", "bn", "ca", "cs", "cy", "da", "de", "el", "es", "et", "eu", "fi", "fr"),
    *("gl", "he", "hi", "hr", "hu", "id", "is", "it", "ja", "ko", "lt", "lv", "ms", "nb", "nl"),
    *("pl", "pt", "ro", "ru", "sk", "sl", "sq", "sr", "sr_Latn", "sv", "sw", "th", "tr", "uk"),
    *("vi", "zh", "zh_Hant"),
)
#: What a word in a date can mean, besides the months 1 to 12.
FILLER, AM, PM = 0, -1, -2
_HALVES = {"am": AM, "pm": PM}
#: Words between the parts of a date, as in "14 de mayo de 2025 a las 9:15" or "2025年5月14日".
_FILLERS = (
    *("a", "à", "às", "alle", "at", "d", "de", "del", "den", "h", "kl", "klo", "las", "of", "om"),
    *("r", "st", "nd", "rd", "th", "t", "tháng", "uhr", "um", "г", "р"),  # noqa: RUF001
    *("年", "月", "日", "년", "월", "일"),
)
_SEPARATORS = r"\s.,/\-()'\N{RIGHT SINGLE QUOTATION MARK}"
WORD = rf"[^\d{_SEPARATORS}]+"


def fold(text: str) -> str:
    """The text in lower case and without the periods of abbreviations, as in "p. m." or "Sept."."""
    text = re.sub(r"(?<![^\d\s])([ap])\.? m\b", r"\1m", normalize("NFKC", text).casefold())
    return re.sub(r"(?<=[^\d\s])\.", "", text)


@cache
def date_words(language: str) -> dict[str, int]:
    """What each word of a date means. Platforms mix in English, so that is always known."""
    locale = Locale.parse(language)
    words = dict.fromkeys(_FILLERS, FILLER) | {"sept": 9}
    words |= date_words("en") if language != "en" else {}
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for name in locale.days[context][width].values():
                words = dict.fromkeys(re.findall(WORD, fold(name)), FILLER) | words
            for month, name in locale.months[context][width].items():
                if not re.search(r"\d", name):
                    words[re.findall(WORD, fold(name))[-1]] = month
            for period, name in locale.day_periods[context][width].items():
                if period in _HALVES:
                    words[fold(name)] = _HALVES[period]
    return words


def translate(words: Iterable[str]) -> dict[str, int]:
    """The meanings of a column's words in the language that knows most of them.

    A word is left out if that language does not know it, or if two such languages disagree.
    """
    words = set(words)
    if words <= date_words("en").keys():
        return date_words("en")
    known = [{w: v[w] for w in words & v.keys()} for v in map(date_words, LANGUAGES)]
    most = max(map(len, known))
    best, *rivals = (meanings for meanings in known if len(meanings) == most)
    return {w: m for w, m in best.items() if all(rival.get(w, m) == m for rival in rivals)}
