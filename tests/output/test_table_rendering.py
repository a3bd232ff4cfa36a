import csv
import io

import numpy as np
import pytest
from rich.cells import cell_len

from semimix_cli.output.csv_text import CHUNK_ROWS, write_csv
from semimix_cli.output.table import Column, PValue, Rounded, Span, Table, decimals_for, shown
from semimix_cli.output.terminal import lay_out, print_tables


class Terminal(io.StringIO):
    def isatty(self):
        return True


def printed(table, stream):
    print_tables([table], stream)
    return stream.getvalue()


def csv_rows(table):
    stream = io.StringIO(newline="")
    write_csv(table, stream)
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (None, ""),
        (12345, "12,345"),
        (0.5, "0.500"),
        (float("nan"), ""),
        (Rounded(float("-inf"), 3), "-inf"),
        (Rounded(0.000412, decimals_for(0.000107)), "0.00041"),
        (Rounded(4.12e-9, decimals_for(1e-9)), "4.12e-09"),
        (Rounded(1.00000041, decimals_for(1e-7)), "1.00000041"),
        (PValue(0.0009), "<0.001"),
        (PValue(0.0491), "0.049"),
        (Span(0.5, None), "(0.500, +inf)"),
        (Span(0.0, None, limits=("boundary", "failed")), "(0.000*, ?)"),
    ],
)
def test_cells_as_people_read_them(cell, text):
    assert shown(cell) == text


def test_a_wide_table_continues_below_and_loses_nothing():
    name = "delta1.a_rather_long_name.and_its_level"
    numbers = [1000.125 + k for k in range(12)]
    table = Table("T", [Column("Name"), *(Column(f"c{k}") for k in range(12))], [[name, *numbers]])
    lines = [line.text for line in lay_out(table, 80)]
    assert max(map(len, lines)) <= 80
    assert [w for line in lines if name in line for w in line.split()[1:]] == list(
        map(shown, numbers)
    )
    assert printed(table, io.StringIO()).count(name) == 1, "off a terminal a row is one line"


def test_a_spare_column_gives_way_only_when_space_is_short():
    table = Table("T", [Column("A"), Column("B", spare=True)], [["a" * 30, "b" * 30]])
    narrow, wide = (" ".join(line.text for line in lay_out(table, width)) for width in (50, 80))
    assert "bbb" in wide
    assert "bbb" not in narrow and "--csv: B." in narrow


def test_wide_characters_line_up():
    table = Table("", [Column("A"), Column("B")], [["治療群", 1], ["control", 2]])
    assert len({cell_len(line.text) for line in lay_out(table, 80)}) == 1


def test_labels_are_neither_markup_nor_terminal_commands(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    label = "[red]x[/red] :smile: \x1b]0;title\x07\n\u202e"
    table = Table(label, [Column(label)], [[label]], [label])
    spelled = r"[red]x[/red] :smile: \x1b]0;title\x07\n\u202e"
    on_terminal, off_terminal = printed(table, Terminal()), printed(table, io.StringIO())
    assert on_terminal.count(spelled) == off_terminal.count(spelled) == 4
    assert "\x1b[" in on_terminal and "\x1b]" not in on_terminal
    assert "\x1b" not in off_terminal


def test_csv_keeps_every_digit_and_splits_intervals():
    columns = [Column("Estimate", "estimate"), Column("95% LR", "lr")]
    rows = [[Rounded(np.float64(1 / 3), 2), Span(-1 / 7, None)], [float("inf"), None]]
    assert csv_rows(Table("T", columns, rows)) == [
        ["estimate", "lr_lower", "lr_upper"],
        [repr(1 / 3), repr(-1 / 7), ""],
        ["", "", ""],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", "  =1"])
def test_csv_disarms_formulas_in_cells_and_headers(text):
    assert csv_rows({text: np.array([text], dtype=object)}) == [[f"'{text}"], [f"'{text}"]]


def test_csv_leaves_plain_text_and_signed_numbers_alone():
    cells = ["007", "-12", "a=b", 'say "x", y']
    assert csv_rows({"id": cells}) == [["id"], *([cell] for cell in cells)]
    assert len(csv_rows({"id": ["a\r=1"]})) == 2


def test_csv_from_arrays_crosses_chunks():
    values = np.random.default_rng(1).random(CHUNK_ROWS + 3)
    values[-1] = np.nan
    _, *rows = csv_rows({"row": np.arange(len(values)), "p": values})
    assert [float(p) for _, p in rows[:-1]] == values[:-1].tolist()
    assert rows[-1] == [str(CHUNK_ROWS + 2), ""]
