from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from semgraph import DataWarning, make_histories
from semgraph.logs._stamps import read_stamps, stamps_as_floats
from semgraph.report import write_report

pytestmark = pytest.mark.filterwarnings("error")


def read(cells, time_format=None):
    stamps = read_stamps(pd.Series(cells, name="when"), time_format)
    return stamps.dt.strftime("%Y-%m-%d %H:%M").tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "2025-05-14T21:15:00",
        " 2025-05-14 21:15:00.250 ",
        "2025-05-14 21:15:43 UTC",
        "2025-05-14T21:15:00Z",
        "20250514T211500Z",
        "2025-05-14T23:15:00+02:00",
        "2025-05-14 23:15:00 +0200",
        "2025-05-14 23:15:00+02",
        "2025-05-14 23:15:00 GMT+0200",
        "2025-05-14 23:15:00 UTC+02:00",
        "2025-05-14 21:15:00,123",
        "2025/05/15 5:15:00 AM GMT+8",
        "2025/05/15 2:45:00 am GMT+5:30",
        "2025/05/15 2:45:00 GMT+530",
        "2025/05/14 4:15:00 PM GMT-5",
        "2025/05/14 4:15 p.m. UTC\N{MINUS SIGN}5",
        "Wed May 14 2025 23:15:00 GMT+0200 (Central European Summer Time)",
        "Wed, 14 May 2025 21:15:00 GMT",
        "Wed May 14 21:15:00 UTC 2025",
        "14 May 2025  9:15 PM",
        "Wednesday, 14 May 2025, 9:15 PM",
        "May 14th, 2025 at 9:15pm",
        "May 14, 2025, 9:15\N{NARROW NO-BREAK SPACE}PM",
        "14-May-25 21:15",
        "5/14/2025 21:15",
        "5/14/25 9:15 PM",
        "21:15 14/05/2025",
        "14.05.2025 21:15",
        "14.5.2025 klo 21.15",
        "14. Mai 2025  21:15",
        "Mittwoch, 14. Mai 2025, 21:15 Uhr",
        "14 de mayo de 2025  9:15 p. m.",
        "quarta-feira, 14 mai. 2025, 21:15",
        "14 mai 2025 à 21h15",
        "14 maggio 2025 21:15",
        "14 мая 2025 г., 21:15",  # noqa: RUF001
        "14. toukokuuta 2025, 21.15",
        "2025. május 14., 21:15",
        "14 Mayıs 2025 21:15",  # noqa: RUF001
        "2025年 05月 14日 21:15",
        "2025年5月14日 星期三 下午9:15",
        "2025년 5월 14일 오후 9:15",
        "14 5월 2025  9:15 오후",
        "14 مايو 2025، 9:15 م",
        "١٤ مايو ٢٠٢٥  ٩:١٥ م",  # noqa: RUF001
        "14 أيار 2025  9:15 PM",
        "2025(e)ko maiatzaren 14(e)n  21:15(e)an",
        "2025(e)ko maiatzaren 14(a)n  21:15etan",
        "2025eko maiatzaren 14an 21:15",
        "2025/05/14 4:15:00 PM EST",
        "2025/05/14 3:15:00 PM CST",
        "2025/05/14 11:15:00 p. m. MESZ",
        "2025/05/15 6:15:00 午前 GMT+9",
    ],
)
def test_one_moment_as_platforms_write_it(cell):
    assert read([cell]) == ["2025-05-14 21:15"]


def test_noon_and_midnight():
    cells = ["14 May 2025 12:05 AM", "14 May 2025 12:05 PM"]
    assert read(cells) == ["2025-05-14 00:05", "2025-05-14 12:05"]


@pytest.mark.parametrize("language", ["ca", "cs", "de", "el", "es", "fr", "hr", "nl", "pl", "uk"])
def test_every_month_of_a_language(language):
    days = [date(2025, month, 3) for month in range(1, 13)]
    cells = [format_date(day, "EEEE, d MMMM y", language) for day in days]
    assert read(cells) == [f"{day} 00:00" for day in days]


def test_a_month_that_two_languages_disagree_on_needs_another_to_settle_it():
    with pytest.raises(ValueError, match="unreadable stamp in row 0"):
        read(["3 listopada 2025"])  # October in Croatian, and November in Polish
    assert read(["3 listopada 2025", "3 grudnia 2025"])[0] == "2025-11-03 00:00"


def test_one_order_holds_for_the_whole_column():
    assert read(["10:00 20/02/2026", "10:00 02/03/2026"])[1] == "2026-03-02 10:00"
    assert read(["10:00 02/20/2026", "10:00 02/03/2026"])[1] == "2026-02-03 10:00"


@pytest.mark.parametrize("written", ["%y.%m.%d", "%d.%m.%y", "%d/%m/%y, %H:%M", "%y-%m-%d"])
def test_how_many_years_a_reading_spans_does_not_choose_it(written):
    days = pd.date_range("2026-01-10", periods=30)
    with pytest.raises(ValueError, match=r"ambiguous.*time_format"):
        read(days.strftime(written))
    stamps = read_stamps(pd.Series(days.strftime(written)), written)
    assert stamps.tolist() == days.tz_localize("UTC").tolist()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["26.01.31"], "ambiguous.*time_format"),
        (["2/1/1996 0:00", "2/2/1996 0:00"], r"ambiguous.* row 0.*\(1 in all"),
        (["2026-01-01 09:00", "2026-01-01 10:00+02:00"], "time zone in row 1"),
        (["2026-01-01 10:00+02", "2026-01-01 09:00:00"], "time zone in row 1"),
        (["2026-01-01 10:00Z", "2026-01-02"], "time zone in row 1"),
        (["14 May 2025 9:15 GMT+8", "14 May 2025 9:15"], "time zone in row 1"),
        (["2026-01-01 09:00 CST"], "unreadable.* offset"),
        (["2026-01-01", "2026-02-30"], "unreadable stamp in row 1"),
        (["14 May 2025 25:00"], "unreadable"),
        (["14 May 9:15"], "unreadable"),
        (["2026-01-01", "-"], "missing stamp in row 1"),
        (["1", "x"], "unreadable stamp in row 1"),
        ([1, float("inf")], "unreadable stamp in row 1"),
    ],
)
def test_what_has_no_single_meaning_is_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        read(cells)


def test_a_format_settles_the_order_and_keeps_the_zone():
    assert read(["26.01.31"], "%y.%m.%d") == ["2026-01-31 00:00"]
    assert read(["02/03/2026 9:15 GMT+8"], "%d/%m/%Y %H:%M %z") == ["2026-03-02 01:15"]


@pytest.mark.parametrize("kind", [int, str, float])
def test_counters_that_look_like_dates_are_numbers(kind):
    counters = [21042000, 21042001, 21042017]
    assert read_stamps(pd.Series(map(kind, counters))).tolist() == counters
    ambiguous = pd.Series(map(kind, [30012024, 15022024]))
    with pytest.raises(ValueError, match="'%d%m%Y' or '%m%d%Y', or 'number'"):
        read_stamps(ambiguous)
    assert read_stamps(ambiguous, "number").tolist() == [30012024, 15022024]
    assert read_stamps(ambiguous, "%d%m%Y").dt.month.tolist() == [1, 2]


@pytest.mark.parametrize(
    "dtype", ["timestamp[s]", "timestamp[us, tz=Asia/Tokyo]", "date32", "date64", "string"]
)
def test_arrow_columns(dtype):
    pytest.importorskip("pyarrow")
    days = pd.Series(pd.to_datetime(["1970-01-03", "1970-01-02"]), [5, 3])
    column = (days.dt.tz_localize("UTC") if "tz" in dtype else days).astype(f"{dtype}[pyarrow]")
    stamps = read_stamps(column)
    assert stamps_as_floats(stamps).tolist() == [172_800, 86_400]
    assert stamps.index.tolist() == [5, 3]


@given(
    st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=6),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]),
    st.sampled_from(["{} %H:%M:%S %z", "%I:%M:%S %p GMT%z {}"]),
    st.integers(-47, 47),
)
def test_a_column_is_read_rightly_or_called_ambiguous(moments, day, layout, quarters):
    zone = timezone(timedelta(minutes=15 * quarters))
    moments = [moment.replace(microsecond=0, tzinfo=zone) for moment in moments]
    column = pd.Series([moment.strftime(layout.format(day)) for moment in moments])
    is_open = all(m.day <= 12 for m in moments) and any(m.day != m.month for m in moments)
    if is_open and day.startswith(("%d/", "%m/", "%d.")):
        with pytest.raises(ValueError, match="ambiguous"):
            read_stamps(column)
    else:
        assert read_stamps(column).tolist() == moments


SECONDS = 1_767_600_000 + 90 * np.arange(6)


@pytest.mark.parametrize(
    "stamps",
    [
        [*SECONDS[:2], SECONDS[2] * 1000, *SECONDS[3:]],
        [*SECONDS[:2] * 1000, SECONDS[2], *SECONDS[3:] * 1000],
        [*SECONDS[:3], *SECONDS[3:] * 1000],
        [*SECONDS[:5], 0],
        [*SECONDS[:5] * 1000, -1],
        [*SECONDS[:5], 20260105],
        [*SECONDS[:5], 9_999_999_999],
        [SECONDS[0], 0, 0, 0, 0, 0],
    ],
)
@pytest.mark.parametrize("kind", [int, str])
def test_a_stamp_in_another_unit_is_asked_about(stamps, kind, tmp_path):
    log = pd.DataFrame({"student": 1, "activity": range(6), "score": 1})
    log["timestamp"] = list(map(kind, stamps))
    with pytest.raises(ValueError, match=r"another size.*one unit.*time_format='number'"):
        make_histories(log)
    with pytest.raises(ValueError, match=r"another size.*one unit.*time=False"):
        write_report(log.assign(activity=[0, 1, 2] * 2), tmp_path / "report.html")
    with pytest.warns(DataWarning, match="goes without dates"):  # as nothing was tried again
        write_report(log, tmp_path / "report.html")
    lengths = make_histories(log, time_format="number")[0]["history"].map(len)
    assert lengths.tolist() == [sum(other < stamp for other in stamps) for stamp in stamps]


@pytest.mark.parametrize("placeholder", ["1970-01-01", "1900-01-01", "2099-12-31"])
def test_a_date_that_stands_for_an_unknown_time_is_asked_about(placeholder):
    log = pd.DataFrame({"activity": range(3), "score": 1})
    log["timestamp"] = ["2026-01-05", "2026-01-06", placeholder]
    with pytest.raises(ValueError, match="decades from the others in row 2"):
        make_histories(log, student=None)


def test_a_counter_may_run_from_zero_to_any_size():
    log = pd.DataFrame({"activity": range(50), "score": 1, "timestamp": np.arange(50) ** 6})
    assert make_histories(log, student=None)[0]["history"].map(len).tolist() == list(range(50))
