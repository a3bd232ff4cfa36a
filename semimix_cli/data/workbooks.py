"""Excel workbooks, as their user sees them: with merged cells, and the values of formulas."""

import io
import warnings
from typing import Any

import pandas as pd
lazy import openpyxl

from semimix_cli.data.cells import spelling, typed
from semimix_cli.data.header import Row, Wanted, filled, find_header
from semimix_cli.data.table import Table
from semimix_cli.errors import InputError
from semimix_cli.words import fold, listed, quoted, suggestion

WORKBOOKS = (".xlsx", ".xlsm")


def read_workbook(content: bytes, name: str, wanted: Wanted, sheet: str | None) -> Table:
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        values, formulas = (
            openpyxl.load_workbook(io.BytesIO(content), data_only=only) for only in (True, False)
        )
    page, (header_line, titles) = _chosen(values, name, wanted, sheet)
    name = f"{name}, sheet {quoted(page.title)}"
    positions = wanted.positions(titles, f"{name}, row {header_line}")
    frame = pd.DataFrame(list(page.values), index=range(1, page.max_row + 1), dtype=object).loc[
        header_line + 1 :
    ]
    for merged in (m for m in page.merged_cells.ranges if m.min_row > header_line):
        if merged.min_col == merged.max_col:
            frame.loc[merged.min_row : merged.max_row, merged.min_col - 1] = page.cell(
                merged.min_row, merged.min_col
            ).value
        elif any(merged.min_col <= at + 1 <= merged.max_col for at in positions.values()):
            raise InputError(f"{name}: the cells {merged} are merged across columns. Unmerge them.")
    for column, at in positions.items():
        _check_formulas(
            page, formulas[page.title], header_line, at + 1, f"{name}, column {quoted(column)}"
        )
    frame = frame[(frame.map(spelling) != "").any(axis=1)]
    columns = {column: typed(frame[at]) for column, at in positions.items()}
    return Table(name, columns, frame.index.to_numpy(), titles)


def _chosen(book: Any, name: str, wanted: Wanted, sheet: str | None) -> tuple[Any, Row]:
    """The sheet that has the columns, and its header."""
    pages = [page for page in book.worksheets if sheet is None or fold(page.title) == fold(sheet)]
    if sheet and not pages:
        raise InputError(
            f"{name} has no sheet {quoted(sheet)}. {suggestion(sheet, book.sheetnames)}"
        )
    rows = {page: enumerate((list(map(spelling, row)) for row in page.values), 1) for page in pages}
    headers = {
        page: found for page in pages if (found := find_header(filled(rows[page]), wanted))[1][1]
    }
    if not headers:
        raise InputError(f"{name} is empty. It needs a header and rows of data.")
    complete = [page.title for page, (found, _) in headers.items() if wanted.is_complete(found)]
    if len(complete) > 1:
        raise InputError(f"{name}: sheets {listed(complete)} all fit. Name one with `sheet`.")
    page = max(headers, key=lambda page: headers[page][0])
    return page, headers[page][1]


def _check_formulas(values: Any, formulas: Any, header_line: int, column: int, place: str) -> None:
    """A program that writes formulas without computing them saves nothing, or zero, for each."""
    written = (row[0] for row in formulas.iter_rows(header_line + 1, None, column, column))
    saved = [values.cell(cell.row, column) for cell in written if cell.data_type == "f"]
    unsaved = [cell for cell in saved if cell.value is None and cell.data_type == "n"]
    if (
        len(saved) > 1
        and all(cell.value == 0 for cell in saved)
        and len(saved) == values.max_row - header_line
    ):
        unsaved = saved
    if unsaved:
        raise InputError(
            f"{place}: the formula in {unsaved[0].coordinate} has no saved value. Open the "
            "workbook in Excel and save it, or paste the column as values."
        )
