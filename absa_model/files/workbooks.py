"""Spreadsheets: xlsx, and with the same library the older xls."""

import io
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from absa_model.errors import DataError
from absa_model.files.fields import Field
from absa_model.files.source import Record, Source
from absa_model.files.tables import HEADER_SEARCH_ROWS, table_records


def workbook_records(data: io.BufferedReader, source: Source, text: Field) -> Iterator[Record]:
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data.read())), source, text)
    except CalamineError as error:
        raise DataError(f"{source} is not a workbook that can be opened: {error}") from None
    return table_records(enumerate(_cells(sheet), 1), text, f"{source}, sheet {sheet.name!r}", "row")


def _choose_sheet(book: CalamineWorkbook, source: Source, text: Field) -> CalamineSheet:
    if source.sheet is not None:
        if source.sheet not in book.sheet_names:
            raise DataError(f"{source} has no sheet {source.sheet!r}, only {_listed(book.sheet_names)}")
        return book.get_sheet_by_name(source.sheet, load_merged_cells=True)
    sheets = [
        book.get_sheet_by_name(about.name, load_merged_cells=True)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    if not sheets:
        raise DataError(
            f"{source} has no visible sheet; pick one of {_listed(book.sheet_names)} with --sheet"
        )
    with_text = [sheet for sheet in sheets if _has_column(sheet, text)]
    if len(with_text) > 1:
        names = _listed([sheet.name for sheet in with_text])
        raise DataError(f"{source} has reviews on several sheets; pick one of {names} with --sheet")
    return with_text[0] if with_text else max(sheets, key=lambda sheet: sheet.height * sheet.width)


def _has_column(sheet: CalamineSheet, text: Field) -> bool:
    return any(text.matches(cell) for row in sheet.to_python(nrows=HEADER_SEARCH_ROWS) for cell in row)


def _cells(sheet: CalamineSheet) -> list[list[Any]]:
    """Return the rows, with a cell that is merged downwards repeated in each row that it spans."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        for row in rows[first + 1 : last + 1]:
            row[column : column + 1] = rows[first][column : column + 1]
    return rows


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
