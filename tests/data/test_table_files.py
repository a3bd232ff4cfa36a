"""A table gives the same data however it was saved."""

import gzip
import hashlib
import io
import sys
from datetime import date, timedelta

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from small_tables import SUBJECTS, as_csv, assert_same, changed, left_out, rows_of, said

from semimix_cli.outcomes.survival.data import Survival

PLAIN = as_csv(SUBJECTS)
EUROPEAN = as_csv(SUBJECTS, ";").replace(".", ",")
QUOTED = "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows_of(SUBJECTS))
SAVED = {
    "tabs": as_csv(SUBJECTS, "\t"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": QUOTED.replace(".", ","),
    "quoted": QUOTED,
    "spaces before quotes": QUOTED.replace(",", ", "),
    "spaces": as_csv(SUBJECTS, " , "),
    "excel": ("sep=;\n" + EUROPEAN).replace("\n", "\r\n").encode("cp1252"),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "unicode text": as_csv(SUBJECTS, "\t").encode("utf-16"),
    "old mac": PLAIN.replace("\n", "\r"),
    "title": "Trial 7, time; age\n\n" + PLAIN,
    "empty rows": PLAIN.replace("\nA3", "\n\n,,,,\n  \nA3") + ",,,,\n\n",
    "empty cells only": PLAIN + ",,,,\n",
    "trailing commas": PLAIN.replace("\n", ",\n").replace("age,", "age"),
    "letter case": PLAIN.replace("time,event", "TIME,Event").replace("0,placebo", "0,Placebo"),
    "notes": as_csv(SUBJECTS | {"note": ['"two\nlines, ""quoted"""', *"bcdef"]}),
    "signs": PLAIN.replace("61.5", "+6.15E1").replace(",48", ",48."),
    "gzip": gzip.compress(PLAIN.encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_text_files(folder, way):
    loaded = folder.load(SAVED[way])
    assert_same(loaded, folder.load(PLAIN))
    assert (loaded.ids, left_out(loaded)) == (SUBJECTS["id"], [])
    assert loaded.dataset.of(Survival).design.names == ("arm.placebo", "age")
    assert loaded.dataset.of(Survival).time.tolist() == SUBJECTS["time"]


@pytest.mark.parametrize(
    "label", ["5 µg", "≥65", "37°", "Größe", "治療", "лечение", "É", "ñ", "a–b"]
)
def test_labels_are_not_garbled(folder, label):
    text = PLAIN.replace("médicament", label)
    for encoding in ("utf-8", "utf-16", "cp1252"):
        if label.encode(encoding, "ignore").decode(encoding) == label:
            assert label in folder.load(text.encode(encoding)).provenance.coding.categories["arm"]


def test_standard_input_and_the_hash(folder, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    piped = folder.load(None, "data=-")
    assert_same(piped, folder.load())
    [source] = piped.provenance.sources
    assert source.sha256 == hashlib.sha256(PLAIN.encode()).hexdigest()
    assert (source.absolute_path, source.n_rows) == (None, 6)


WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2),
    "parquet": lambda frame, path: frame.astype({"arm": "category"}).to_parquet(path),
    "xpt": pyreadstat.write_xport,
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "dta": pyreadstat.write_dta,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_other_formats(folder, suffix):
    table = changed(SUBJECTS, "age", 1, float("nan")) | {"id": [1e11 + i for i in range(6)]}
    start = [date(2020, 1, day) for day in range(1, 7)]
    table |= {"start": start, "end": [day + timedelta(40 + day.day) for day in start]}
    WRITERS[suffix](pd.DataFrame(table), str(folder.path / f"t.{suffix}"))
    loaded = folder.load(None, f"data=t.{suffix}")
    assert_same(loaded, folder.load(table))
    assert loaded.ids[0] == "100000000000"
    dates = ("survival.time=", "survival.start_date=start", "survival.end_date=end")
    dated = folder.load(None, f"data=t.{suffix}", *dates)
    assert dated.dataset.of(Survival).time.tolist() == [41, 43, 44, 45, 46]
    assert f"cannot be read as a .{suffix} file" in folder.refusal(PLAIN, f"data=bad.{suffix}")


def test_value_labels_stand_for_their_codes(folder):
    frame = pd.DataFrame(SUBJECTS | {"arm": [3, 1, 1, 3, 3, 1], "event": [2, 1, 2, 2, 1, 2]})
    labels = {"arm": {1: "médicament", 3: "placebo"}, "event": {1: "alive", 2: "dead"}}
    pyreadstat.write_sav(frame, str(folder.path / "t.sav"), variable_value_labels=labels)
    assert_same(folder.load(None, "data=t.sav", "survival.event_values=dead"), folder.load())


def test_the_sheet_is_found_or_asked_for(folder):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for title in ("First", "Second"):
        sheet = book.create_sheet(title)
        for row in rows_of(SUBJECTS):
            sheet.append(row)
        book.save(folder.path / f"{title}.xlsx")
    assert_same(folder.load(None, "data=First.xlsx"), folder.load())
    assert "Name one with `sheet`" in folder.refusal(None, "data=Second.xlsx")
    assert_same(folder.load(None, "data=Second.xlsx", "sheet=second"), folder.load())


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "is empty"),
        ("id,time,event,arm,age\n", "no rows"),
        (PLAIN.replace("age", "aged"), "line 1: there is no column 'age'. Did you mean 'aged'?"),
        (as_csv(SUBJECTS | {"age ": range(6)}), "two columns are named 'age'"),
        (PLAIN.replace("1.25", "1,25"), "line 4: 6 cells"),
        (PLAIN[:-20], "line 7: "),
        (as_csv(SUBJECTS | {"note": ["a", '"b', *"cdef"]}), "line 3: a quote"),
        (gzip.compress(PLAIN.encode())[:-9], "damaged or incomplete gzip"),
        (b"\x81\x8d\x00\xff" * 9, "Save it as UTF-8"),
        (None, "cannot read"),
    ],
    ids=range(10),
)
def test_broken_files(folder, content, expected):
    assert expected in folder.refusal(content)


def test_lines_are_those_of_the_file(folder):
    table = changed(SUBJECTS, "age", 4, "6b") | {"note": ['"two\nlines"', *"bcdef"]}
    text = "Title\n\n" + as_csv(table).replace("\nA3", "\n\nA3")
    assert "subjects.csv, line 10, column 'age': '6b' is not a number" in folder.refusal(text)
    assert folder.load("Title\n" + PLAIN, "id=").ids == ["3", "4", "5", "6", "7", "8"]


@pytest.mark.parametrize(("mark", "other"), [("point", "comma"), ("comma", "point")])
def test_an_ambiguous_mark_is_never_guessed(folder, mark, other):
    written = "1.250" if mark == "point" else "1,250"
    table = SUBJECTS | {"time": [written, 2, 3, 4, 5, 6], "age": [5, 1, 4, 2, 8, 9]}
    text = as_csv(table, ";")
    assert f"line 2, column 'time': '{written}' is ambiguous" in folder.refusal(text)
    assert folder.load(text, f"decimal={mark}").dataset.of(Survival).time[0] == 1.25
    assert folder.load(text, f"decimal={other}").dataset.of(Survival).time[0] == 1250


def test_a_point_between_commas_is_a_decimal_unless_the_file_has_decimal_commas(folder):
    table = SUBJECTS | {"time": ["1.250", *"23456"], "age": "514289"}
    assert folder.load(table).dataset.of(Survival).time[0] == 1.25
    assert "'1.250' is ambiguous" in folder.refusal(changed(table, "age", 0, '"5,5"'))


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ",")])
def test_a_file_of_several_blocks(folder, delimiter, mark):
    n_rows = 60_000
    ages = [row / 7 for row in range(n_rows)]
    table = {"id": range(n_rows), "time": range(n_rows), "event": [1, 0] * (n_rows // 2)}
    table |= {"arm": "abc" * (n_rows // 3), "age": [*ages[:-2], "NA", ""]}
    text = as_csv(table, delimiter).replace(".", mark)
    assert folder.load(text).dataset.of(Survival).design.values[2].tolist() == ages[:-2]
    assert f"line {n_rows}, column 'age': 'N4'" in folder.refusal(text.replace("NA", "N4"))
    last = f"\n{n_rows - 1}{delimiter}"
    assert "repeats the id on line 9" in folder.refusal(text.replace(last, f"\n7{delimiter}"))


def test_other_numbers_settle_the_mark_aloud(folder):
    loaded = folder.load(
        as_csv(SUBJECTS | {"time": ["1.250", *"23456"], "age": ["5,5", *"14289"]}, ";")
    )
    assert loaded.dataset.of(Survival).time[0] == 1250
    assert "'1.250' is read as 1250" in said(loaded)
    assert "'70.25' does not have the decimal comma" in folder.refusal(
        EUROPEAN.replace("70,25", "70.25").replace(";55", ";55,5")
    )
