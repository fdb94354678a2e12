"""The platforms whose exports are known. `Platform` says what each field means.

The first declaration that fits a header is taken.
"""

from dataclasses import replace

from semgraph.io.attempts.layout._layout import Columns, Platform
from semgraph.io.attempts.platforms import _finders as find
from semgraph.io.attempts.platforms._brightspace import one_row_per_answer

_MOODLE_COLUMNS: Columns = {
    "total": (find.moodle_grade,),
    "time": ("Started|Started on", find.moodle_start),
    "finished": ("Completed", find.moodle_end),
    "student": (find.addresses,),
    "name": (find.moodle_names,),
    "detail": (find.moodle_details,),
}
MOODLE_GRADES = Platform(
    "Moodle's grades report",
    family={"mark": r"{id}\s/{max}"},  # the grade and the sections' totals have no space
    columns=_MOODLE_COLUMNS,
    needs=("mark", "total", "time", "finished"),
    has_words=True,
    caveat=(
        "Each question is a place in the Moodle quiz. If the quiz draws questions at random or "
        "shuffles them, one place holds different questions for different students, and this file "
        "does not show which. The quiz's Responses report does, if it has the questions' texts."
    ),
)
#: Without the dates, Moodle is known by the two decimals that it gives a maximum by default.
MOODLE_GRADES_UNDATED = replace(
    MOODLE_GRADES,
    family={"mark": r"(?=\D+[.\s]\s?\d+\w?\s/\d+[.,]\d\d$){id}\s/{max}"},
    needs=("mark", "total"),
)
MOODLE_RESPONSES = Platform(
    "Moodle's responses report",
    family={
        "text": r"(?:Question|Pregunta|Pergunta|Frage|Domanda|Vraag|Soru|Вопрос|سؤال|שאלה|질문|問題"
        r"|题目) {n}|{n}\. galdera",
        "response": "(?:Response|Respuesta|Resposta|Antwort|Antwoord|Réponse|Risposta data|Vastaus"
        "|Odpowiedź|Ответ|الإجابة|תגובות|응답|解答|回答) {n}|{n} erantzuna",
        "key": "(?:Right answer|Respuesta correcta|Resposta correc?ta|Richtige Antwort"
        "|Juist antwoord|Réponse correcte|Właściwa odpowiedź|Oikea vastaus|Erantzun zuzena"
        "|Правильный ответ:?|الإجابة الصحيحة|התשובה הנכונה|정답|正解|标准答案) {n}",
    },
    columns=_MOODLE_COLUMNS,
    needs=("response", "total", "time", "finished"),
    numbered="Q. {}",
    caveat=MOODLE_GRADES.caveat,
    advice="For the marks, read the quiz's Grades report, and pass this one as responses=.",
)
CANVAS_CLASSIC = Platform(
    "Canvas's student analysis",
    family={"response": r"(?P<id>\d+):(?:\s{text})?", "mark": "{max}"},
    columns={
        "total": ("score", find.canvas_score),
        "time": ("submitted", find.dates),
        "student": ("id", find.canvas_id),
        "name": ("name", find.canvas_name),
        "group": "section",
    },
    needs=("mark",),
    in_runs=True,
    skips="drawn",
    adjusts_totals=True,
    numbers_slots=False,
)
CANVAS_NEW_QUIZZES = Platform(
    "the student analysis of Canvas's New Quizzes",
    family={
        "id": "Item ID",
        "other": "Item Type",
        "response": "{text}",
        "mark": "Earned Points",
        "state": "Status",
    },
    columns={
        "total": "OverallScore",
        "out_of": "PointsPossible",
        "time": "Submitted",
        "student": "ID",
        "name": "Name",
        "group": "SectionNames",
    },
    needs=("mark",),
    in_runs=True,
    skips="drawn",
    adjusts_totals=True,
    numbers_slots=False,
)
CANVAS_GRADEBOOK = Platform(
    "Canvas's gradebook",
    family={
        "mark": r"(?P<id>(?!.*\b(?:Current|Final|Override) (?:Score|Points|Grade) \().*\(\d+\))"
    },
    columns={
        "student": "ID",
        "login": "SIS Login ID|SIS User ID",
        "name": ("Student", "FirstName|LastName"),
        "group": "Section",
    },
    needs=("mark", "student", "login"),
    skips="blank",
    has_words=True,
    test_student="Student, Test",
    numbers_slots=False,
    caveat=(
        "Each question is an assignment. The course's totals were neither read nor checked, since "
        "they rest on weights and dropped scores that the file does not hold."
    ),
)
_GRADESCOPE_COLUMNS: Columns = {
    "total": "Total Score",
    "out_of": "Max Points",
    "time": "Submission Time",
    "student": "Email|SID|Student ID",
    "name": ("Name", "First Name|Last Name"),
    "group": "Sections",
}
GRADESCOPE = Platform(
    "Gradescope's scores",
    family={"mark": r"(?=\d){id} \({max} pts\)"},
    columns=_GRADESCOPE_COLUMNS,
    needs=("mark", "total", "out_of"),
    skips="blank",
)
GRADESCOPE_BUBBLE_SHEETS = Platform(
    "Gradescope's bubble sheets",
    family={
        "mark": "Question {n} Score",
        "maximum": "Question {n} Weight",
        "response": r"Question {n} Student Response\(s\)",
        "key": "Question {n} Correct Response",
    },
    columns=_GRADESCOPE_COLUMNS,
    needs=("mark", "maximum", "total"),
)
BLACKBOARD = Platform(
    "Blackboard's test results",
    family={
        "id": "Question ID(?: {n})?",
        "text": "Question(?: {n})?",
        "response": "Answer(?: {n})?",
        "maximum": "Possible Points(?: {n})?",
        "mark": "Auto Score(?: {n})?",
        "override": "Manual Score(?: {n})?",
    },
    columns={"student": "Username", "name": "First Name|Last Name"},
    needs=("mark", "maximum"),
    has_words=True,
    no_response="<Unanswered>",
)
BRIGHTSPACE = Platform(
    "Brightspace's attempt details",
    family={
        "id": "Q #",
        "text": "Q Text",
        "response": "Answer",
        "match": "Answer Match",
        "mark": "Score",
        "maximum": "Out Of",
    },
    columns={
        "time": "Attempt Start",
        "student": "Username|Org Defined ID",
        "name": "FirstName|LastName",
    },
    needs=("id", "response", "match", "mark"),
    prepare=one_row_per_answer,
)
ZIPGRADE = Platform(
    "ZipGrade's export",
    family={
        "mark": "(?:Points|Earned Pt|Q|#) {n}(?: Points Earned)?",
        "maximum": "Poss Pt {n}|# {n} Points Possible",
        "response": "Stu {n}|# {n} Student Response",
        "key": "(?:Pri)? Key {n}|# {n} Primary Answer",
    },
    columns={
        "total": "Earned Points|EarnedPts|Num Correct",
        "out_of": "Possible Points|PossiblePts|Num Questions",
        "quiz": "QuizName",
        "student": "StudentID|ZipGrade ID|CustomID|External ID|External Ref",
        "name": ("FirstName|LastName", "Student First Name|Student Last Name"),
        "group": "QuizClass|Class",
    },
    needs=("mark", "total", "quiz"),
    no_id="0",
)
MICROSOFT_FORMS = Platform(
    "the results of Microsoft Forms",
    family={
        "mark": "(?:Points|Puntos|Pontos|Punkte|Punti|Punten|点数) [-–:] {id}",
        "response": "{id}",
    },
    columns={
        "total": "Total points|Total de puntos|Total de pontos|Gesamtpunktzahl|合計点数",
        "time": ("Start time", find.dates),
        "student": ("Email", find.addresses),
        "name": "Name|Nombre|Nome|Nom|Naam|名前",
    },
    needs=("mark", "response", "total"),
    no_id="anonymous",
    numbers_slots=False,
)
GOOGLE_FORMS = Platform(
    "the responses to a Google Forms quiz",
    family={"mark": r"{id} \[[^\[\]]+\]", "response": "{id}"},
    columns={
        "total": (find.points_out_of,),
        "time": ("Timestamp", find.dates),
        "student": ("Username|Email Address|Email", find.addresses, "Student ID"),
        "name": (find.names,),
    },
    needs=("mark", "response"),
    marks_state_maxima=True,
    numbers_slots=False,
)
R_EXAMS = Platform(
    "R/exams' evaluation",
    family={"mark": r"points\.{n}", "other": r"check\.{n}"},
    columns={"total": "points", "student": "registration|Matrikelnummer|id", "name": "name"},
    needs=("mark", "other", "total"),
    caveat=(
        "Each question is a place in the exam. If places were filled at random, one holds "
        "different exercises for different students, and this file does not show which."
    ),
)

PLATFORMS = (
    *(CANVAS_CLASSIC, CANVAS_NEW_QUIZZES, CANVAS_GRADEBOOK, GRADESCOPE, GRADESCOPE_BUBBLE_SHEETS),
    *(BLACKBOARD, BRIGHTSPACE, ZIPGRADE, MICROSOFT_FORMS, GOOGLE_FORMS, R_EXAMS),
    *(MOODLE_GRADES, MOODLE_GRADES_UNDATED, MOODLE_RESPONSES),
)
