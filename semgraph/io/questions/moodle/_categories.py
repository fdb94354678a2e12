"""Moodle's categories as labels and back, without the levels that Moodle makes by itself."""

import re
from collections.abc import Collection
from itertools import dropwhile
from typing import NamedTuple, Self

from semgraph.io.questions._question import join_path, split_path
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
_SLASH = re.compile(r"(?<!/)/(?!/|(?<=</)span>)")
_LONGEST_NAME = 255
#: Moodle deletes the first three from a tag, so it gets their small forms.
_NOT_IN_TAGS, _LOOKALIKES = "<>`", "\ufe64\ufe65\u02cb"
_STEM = 5  # letters, as in Polish "Domyślnie" and "Domyślna"


class Category(NamedTuple):
    """``$course$/top/Default for Maths/Algebra/Lines`` has the label ``Algebra > Lines``.

    Its ``root`` is the start of the ``path`` that Moodle made by itself.
    """

    path: str
    root: str
    label: str

    @classmethod
    def at(cls, path: str, defaults: Collection[str] = ()) -> Self:
        """``defaults`` are the names of default categories in further languages."""

        def is_default(name: str) -> bool:
            words = " ".join(name.split())
            return (
                name in defaults
                or words.startswith(_DEFAULT_STARTS + _RESCUED_STARTS)
                or words.endswith(_DEFAULT_ENDS)
            )

        path, levels = path.strip(), _levels(path)
        own = list(dropwhile(is_default, levels))
        written = _SLASH.split(path)
        root = written[: len(written) - len(own)] if any(own) else written
        return cls(path, "/".join(root).rstrip("/"), join_path(own))

    def beside(self, label: str) -> str:
        """The path of another label under the same root, as Moodle's importer reads it."""
        names = split_path(label)
        if longest := next((name for name in names if len(name) > _LONGEST_NAME), None):
            raise ValueError(
                f"The label {longest[:40]!r}… is too long for Moodle, which allows {_LONGEST_NAME} "
                "characters in a category's name. Shorten it."
            )
        root = self.root if self.root.split("/")[-1][-1:] not in ("", "$") else f"{self.root}/top"
        return "/".join([root.lstrip("/"), *map(_written_level, names)])


def _written_level(name: str) -> str:
    """Moodle would cut a name at a slash, and strip whatever looks like a tag of HTML."""
    name = re.sub(r"&(?=lt;|amp;)", "&amp;", name).replace("/", "//")
    return re.sub(r"<(?!\s)", "&lt;", " " * name.startswith("/") + name) + " " * name.endswith("/")


def written_tag(tag: str) -> str:
    return tag.translate(str.maketrans(_NOT_IN_TAGS, _LOOKALIKES))


def shown_tag(tag: str) -> str:
    return tag.translate(str.maketrans(_LOOKALIKES, _NOT_IN_TAGS))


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
    names = (one_language(level.replace("\0", "/")).strip() for level in path.split("/"))
    return [name.replace("&lt;", "<").replace("&amp;", "&") for name in names]
