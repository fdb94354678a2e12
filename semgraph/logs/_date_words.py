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
    *("vi", "zh", "zh_Hant", "ar_DZ", "ar_MA", "ar_SY"),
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
_SEPARATORS = r"\s.,/\-()'\N{RIGHT SINGLE QUOTATION MARK}\N{ARABIC COMMA}\u200e\u200f\u061c"
WORD = rf"[^\d{_SEPARATORS}]+"
#: The case endings of Moodle's Basque, as in "2026(e)ko martxoaren 20(e)n 10:00(e)an".
_BASQUE_ENDINGS = re.compile(r"(?:\([ae]\)|(?<=[\d\s]))(?:e?ko|e?t?[ae]?n)\b|k?ren\b")
#: A month that goes by its number, in Korean, Chinese, Japanese or Vietnamese.
NUMBERED_MONTH = re.compile(r"(\d+)\s?[월月]|tháng (\d+)")
#: The zones that Google Forms writes by name, with their hours ahead of UTC.
ZONES = {
    **{"HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6},
    **{"CDT": -5, "EST": -5, "EDT": -4, "AST": -4, "ADT": -3, "UTC": 0, "GMT": 0, "Z": 0, "WET": 0},
    **{"WEZ": 0, "WEST": 1, "WESZ": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2},
    **{"OEZ": 2, "EEST": 3, "OESZ": 3, "WIB": 7, "WITA": 8, "JST": 9, "WIT": 9},
}
#: These are also China's and Arabia's, except in Google's stamps, which give those as offsets.
SHARED_ZONES = ("CST", "AST")


def fold(text: str) -> str:
    """The text in lower case and without the periods of abbreviations, as in "p. m." or "Sept."."""
    text = re.sub(r"(?<![^\d\s])([ap])\.? m\b", r"\1m", normalize("NFKC", text).casefold())
    if re.match(r"\d{4}(?:\(e\)|e)?ko\b", text):
        text = _BASQUE_ENDINGS.sub(" ", text)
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
