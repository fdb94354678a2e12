"""The usual headers of each role's column, as plain names."""

import re
from collections.abc import Collection

from semgraph.io.tables._table import Table, Usual

FIRST_NAMES = {"firstname", "givenname", "forename", "vorname", "prénom", "voornaam"}
LAST_NAMES = {"lastname", "surname", "familyname", "nachname", "nomdefamille", "achternaam"}
LAST_NAMES |= {"apellido", "apellidos", "sobrenome", "cognome"}
FULL_NAMES = {
    "name",
    "fullname",
    "studentname",
    "yourname",
    "pupilname",
    "nombre",
    "nome",
    "nom",
    "naam",
}

_DURATIONS = ("duration", "timetaken", "timespent", "responsetime", "elapsedtime", "timeontask")
_UNIT_WORDS = {
    "s": "s sec secs seconds",
    "ms": "ms msec millis milliseconds",
    "min": "min mins minutes",
}
#: The unit that a header states, such as "Time taken (min)" or "Duration (in seconds)".
UNIT_OF = {"msfirstresponse": "ms", "milliseconds": "ms"} | {
    name + link + word: unit
    for name in _DURATIONS
    for link in ("", "in")
    for unit, words in _UNIT_WORDS.items()
    for word in words.split()
}
USUAL: Usual = {
    "student": (
        "student",
        "studentid userid learnerid anonstudentid personid studentnumber",
        "user learner username pupil person",
        "email emailaddress",
        "studentname studentnames pupilname name fullname",
    ),
    "activity": (
        "activity",
        "activityid questionid itemid problemid exerciseid taskid",
        "question item problem exercise task",
    ),
    "score": ("score", "correct iscorrect", "points mark marks", "result outcome", "grade"),
    "time": (
        "timestamp",
        "datetime when answeredat submittedat submitted createdat",
        "starttime startedat",
        "endtime",
        "date",
        "time",
        "orderid",
    ),
    "max_score": (
        "maxscore",
        "maxpoints maxmark maxmarks pointspossible outof maximum max",
        "maximumscore maximumpoints maximummark maximummarks maxpts fullmarks possible",
        "possiblepoints marksavailable pointsavailable",
    ),
    "seconds": (
        "seconds",
        "duration timetaken timespent responsetime secs",
        *(" ".join(name for name in UNIT_OF if UNIT_OF[name] == unit) for unit in _UNIT_WORDS),
    ),
    "skill": ("skill skills", "skillname kc knowledgecomponent concept", "skillid kcid"),
    "response": ("response", "studentresponse studentanswer", "answer choice chosen selected"),
    "key": ("key", "answerkey correctanswer correctresponse rightanswer"),
    "group": ("group", "cohort", "class", "section"),
    "version": ("version", "keyversion testversion examversion testform booklet variant"),
}
#: A column that names the quiz, whose Q1 is not another quiz's.
QUIZ_NAMES = {"quiz", "quizname", "test", "testname", "exam", "examname", "assessment", "paper"}
QUIZ_NAMES |= {"assignment", "homework", "worksheet", "week", "unit"}
#: A column that says which part of a question a row is.
PART_NAMES = {"part", "subpart", "questionpart", "subquestion", "subitem"}
ATTEMPT_NAMES = {"attempt", "attemptnumber", "attemptno", "try"}


def name_columns(table: Table, taken: Collection[int]) -> list[int]:
    """The first and the last name, or else the whole one."""
    first, last, whole = (
        table.matching(words, taken)[:1] for words in (FIRST_NAMES, LAST_NAMES, FULL_NAMES)
    )
    if whole and not (first and last) and re.search(".name$", table.plain_header[whole[0]]):
        return whole
    return (first or whole) + (last or whole * bool(first))  # beside one part, "Name" is the other


def is_half_a_name(table: Table, position: int) -> bool:
    """Whether a column such as "Name" is half of one, beside "Surname" or "First name"."""
    parts = table.matching(FIRST_NAMES | LAST_NAMES)
    return table.plain_header[position] == "name" and len(parts) == 1
