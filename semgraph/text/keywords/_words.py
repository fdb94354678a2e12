"""Whole words in any script, and which of them say something about a topic."""

# ruff: noqa: RUF001
from collections.abc import Iterable
from functools import cache, lru_cache
from unicodedata import normalize

import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

#: The letters of scripts that are written without spaces, such as Chinese, Japanese and Thai.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=Complex_Context}"
_IS_UNSPACED = regex.compile(f"[{UNSPACED}]")
_LETTERS = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*"  # Indic vowels are marks
_TOKEN = regex.compile(rf"{_LETTERS}(?:[-']{_LETTERS})*|\S|\n")
#: One letter is a word only in Chinese characters. Two hiragana are an ending or a particle.
_CONTENT = regex.compile(r"\p{Han}|(?!\p{Hiragana}{2}$)(?=.*\p{L})..")
#: A French or Italian article or pronoun that is written onto the next word.
_ELIDED = regex.compile(r"\b(?:[cdjlmnst]|qu|un|(?:a|da|de|ne|su)ll)'(?=[aeiouyhàâèéêîôœ]\w)")
#: These make a text a question, and say nothing of its topic.
QUESTION_WORDS = frozenset({"called", "did", "does", "explain", "false", "following", "true"})
#: Languages that have no list of stop words, and a close one that has.
_RELATIVES = {"bs": "hr", "sr": "hr", "nn": "no", "an": "es", "ext": "es", "gl": "es"}
#: Function words and question words that the lists lack.
_UNLISTED = {
    "hi": "क्या क्यों कैसे कब कहाँ कितना कितने किसे",
    "mk": "во го дека кај кое кои кој која колку меѓу од овие се со што",
    "sq": "cila cilat cili dhe është janë ka kjo ky më me në nga një nuk për që sa së si të çfarë",
    "sr": "је када како која које којем који којих којој колико су шта",
    "ta": "அல்லது இது இந்த என்றால் என்ன எது எப்படி ஏன் ஒரு மற்றும் யார்",
    "te": "అంటే ఈ ఎందుకు ఎలా ఎవరు ఏది ఏమిటి ఒక మరియు యొక్క లేదా",
    "th": "คือ ใด ทำไม เท่าไร อย่างไร อะไร",
}


def split_words(text: str) -> list[str]:
    """A plain text's words in lower case, with each symbol and line break as a word of its own."""
    text = normalize("NFC", text).replace("İ", "i").replace("’", "'").lower()
    tokens = _TOKEN.findall(_ELIDED.sub("' ", text))
    if text.isascii() or not _IS_UNSPACED.search(text):
        return tokens
    from icu4py.breakers import WordBreaker  # ICU has dictionaries for these scripts

    pieces = (WordBreaker(t, "und") if _IS_UNSPACED.search(t) else [t] for t in tokens)
    return [word for piece in pieces for word in piece]


def join_words(words: Iterable[str]) -> str:
    """Words as a phrase, with spaces where their script has them."""
    phrase = ""
    for word in words:
        is_tight = not phrase or (_IS_UNSPACED.match(phrase[-1]) and _IS_UNSPACED.match(word))
        phrase += word if is_tight else f" {word}"
    return phrase


def is_word(token: str) -> bool:
    """Whether a token is more than a symbol, a number or a lone letter."""
    return bool(_CONTENT.match(token))


@lru_cache(maxsize=256)
def stop_words(languages: frozenset[str]) -> frozenset[str]:
    """Those of English and of ``languages``, and all that are not in Latin letters.

    Among Latin letters one language's stop word is another's topic, as "war" and "die" are.
    """
    listed = {*languages, *(_RELATIVES.get(language, language) for language in languages)} - {"en"}
    return ENGLISH_STOP_WORDS.union(_other_scripts(), *map(_listed_words, listed))


@cache
def _other_scripts() -> frozenset[str]:
    import stopwordsiso

    languages = {*stopwordsiso.langs(), *_UNLISTED}
    words = (word for language in languages for word in _listed_words(language))
    return frozenset(word for word in words if not regex.search(r"\p{Latin}", word))


@cache
def _listed_words(language: str) -> frozenset[str]:
    import stopwordsiso

    listed = [*stopwordsiso.stopwords(language), *_UNLISTED.get(language, "").split()]
    # The Thai list writes the vowel "am" as two signs, where keyboards give one.
    words = (normalize("NFC", word).lower() for word in listed)
    return frozenset(word.replace("\u0e4d\u0e32", "\u0e33") for word in words)
