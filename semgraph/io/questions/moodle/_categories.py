"""Moodle's categories as labels, without the levels that Moodle makes by itself."""

import re
from collections.abc import Collection
from itertools import dropwhile

from semgraph.io.questions._question import join_path
from semgraph.io.questions.moodle._languages import one_language

_CONTEXT = re.compile(r"^(?:\$\w+\$(?:/|$))?(?:top(?:/|$))?")
#: What Moodle's language packs put before or after the name of a course, a quiz or a bank, to
#: name the category that it starts with.
_DEFAULT_STARTS = (
    *("Default for ", "Default per ", "Défaut pour ", "Par défaut pour ", "Standard für "),
    *("Por defecto en ", "Categoria per defecte en ", "Predeterminado/a para: ", "Padrão para "),
    *("Valor por omissão para ", "Standaard voor ", "Förinställt standardvärde för "),
    *("Domyślnie dla ", "Výchozí v ", "Implicit pentru ", "Podrazumevano za "),
    *("Setelan bawaan untuk ", "По умолчанию для ", "Подразумевано за ", "默认 "),
    *("По подразбиране за ", "Категория по подразбиране за "),
    "الافتراضي لـ ",
    "افتراضي لـ ",
    "ברירת המחדל עבור ",
    "בררת־מחדל של ",
)
_DEFAULT_ENDS = (
    " için varsayılan",  # noqa: RUF001
    *(" alapbeállítása", "-ren berezko balioa", "-ren balio lehenetsia"),
    *(" のデフォルト", " デフォルト", " 의 기본설정", "的預設", " এর জন্য পূর্বনির্ধারিত"),
)
#: The category to which Moodle moves the questions of a deleted course or quiz that are in use.
_RESCUED_STARTS = (
    *("Questions saved from context ", "Questions enregistrées depuis le contexte "),
    *("Fragen aus Kontext ", "Preguntas guardadas del contexto ", "Questões copiadas do contexto "),
    *("Frågor sparade från kontexten ", "Soal disimpan dari konteks "),
)
#: In "The default category for questions shared in context 'Maths'.", the last two words.
_NAMED_CONTEXT = re.compile(
    r"""(?:[ck]onte(?:x|ks|st)|контекст)\w*+\s*+['"«„“”](.+)['"»“”]""", re.IGNORECASE
)
_LONGEST_DESCRIPTION = 500  # Moodle's sentence, with the longest name that a course may have
_STEM = 5  # letters, as in Polish "Domyślnie" and "Domyślna"


def category_label(path: str, defaults: Collection[str] = ()) -> str:
    """``$course$/top/Default for Maths/Algebra/Lines`` as ``Algebra > Lines``.

    ``defaults`` are the names of default categories in further languages.
    """

    def is_default(name: str) -> bool:
        words = " ".join(name.split())
        return (
            name in defaults
            or words.startswith(_DEFAULT_STARTS + _RESCUED_STARTS)
            or words.endswith(_DEFAULT_ENDS)
        )

    return join_path(dropwhile(is_default, _levels(path)))


def described_default(path: str, description: str) -> str | None:
    """A category's name, if it still has the name and the description that Moodle gave it.

    In any language, the description starts with the word for "default" and quotes a context, and
    the name is that word and that context. A category that someone renamed keeps the description.
    """
    name = _levels(path)[-1]
    context = _NAMED_CONTEXT.search(description[:_LONGEST_DESCRIPTION])
    if context and context[1] in name:
        opening = {word[:_STEM] for word in description.casefold().split()[:2]}
        added = name.replace(context[1], " ").casefold().split()
        if any(word[:_STEM] in opening for word in added if len(word) >= _STEM):
            return name
    return None


def _levels(path: str) -> list[str]:
    """Two slashes stand for one, which people forget in the end tag of a language."""
    path = _CONTEXT.sub("", path.strip()).replace("//", "\0").replace("</span>", "<\0span>")
    return [one_language(level.replace("\0", "/")).strip() for level in path.split("/")]
