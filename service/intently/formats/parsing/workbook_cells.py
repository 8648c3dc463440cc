"""The cells of an xlsx, xls or ods workbook, as the text that they show. It runs in a child process.

calamine reads them, and has no limits: two cells far apart make it allocate all those between.
It gives neither xlsx's number formats nor ods's merged cells, so those two are taken from the XML.
"""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum

Cell = tuple[int, int]  # its row and its column, from 0
Merges = list[tuple[Cell, Cell]]

PADDED = re.compile(r"(0{1,30})(?:\.(0{1,30}))?")
BUILT_IN_FORMATS = {"1": "0", "2": "0.00", "9": "0%", "10": "0.00%"}
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read(data: bytes, max_cells: int, max_characters: int, max_sheets: int) -> dict[str, Any]:
    """It stops once a count has passed its limit, which the caller then reports."""
    formats, merges = _from_xml(zipfile.ZipFile(io.BytesIO(data))) if data.startswith(b"PK") else ({}, {})
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    titles = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets: dict[str, list[tuple[int, list[str]]]] = {title: [] for title in titles}
    cells = characters = 0
    for title in titles if len(titles) <= max_sheets else ():
        sheet = workbook.get_sheet_by_name(title)
        cells += (sheet.total_height + 1) * (sheet.total_width + 1)
        values = sheet.to_python(skip_empty_area=False) if cells <= max_cells else []
        for row in _rows(values, sheet.merged_cell_ranges or merges.get(title, []), formats.get(title, {})):
            sheets[title].append(row)
            if (characters := characters + sum(map(len, row[1]))) > max_characters:
                break
        if cells > max_cells or characters > max_characters:
            return {"cells": cells, "characters": characters, "sheets": {}}
    return {"cells": cells, "characters": characters, "sheets": sheets}


def _rows(rows: list[list[Any]], merges: Merges, formats: dict[Cell, str]) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, each with its number from 1."""
    for (row, column), number_format in formats.items():
        if row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (int, float):
            rows[row][column] = _formatted(rows[row][column], number_format)
    for (top, left), (bottom, _) in merges:
        for values in rows[top + 1 : bottom + 1]:
            if left < len(values) and any(value != "" for value in values):
                values[left] = rows[top][left]
    for number, values in enumerate(rows, 1):
        while values and values[-1] == "":
            values.pop()
        if values:
            yield number, [_shown(value) for value in values]


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) <= 2**53 else f"{value:.15g}"
    return str(value)


def _formatted(value: float, number_format: str) -> str:
    if padded := PADDED.fullmatch(number_format):
        return f"{value:0{len(padded[0])}.{len(padded[2] or '')}f}"
    return f"{value * 100:.15g}%"


def _from_xml(archive: zipfile.ZipFile) -> tuple[dict[str, dict[Cell, str]], dict[str, Merges]]:
    """Each sheet's number formats, and its merged cells."""
    names = archive.namelist()
    if any(b"<!ENTITY" in archive.read(name) for name in names if name.endswith(".xml")):
        raise ValueError("no spreadsheet declares entities, and they can expand without end")
    if "xl/workbook.xml" in names:
        return _xlsx_formats(archive) if "xl/styles.xml" in names else {}, {}
    return {}, _ods_merges(archive.read("content.xml"))


def _xlsx_formats(archive: zipfile.ZipFile) -> dict[str, dict[Cell, str]]:
    """Of the cells that show a number with fixed digits, as `007`, or as a percentage."""

    def elements(part: str, path: str) -> list[dict[str, str]]:
        found = ElementTree.fromstring(archive.read(part)).iterfind(path)
        return [{key.rpartition("}")[2]: value for key, value in element.items()} for element in found]

    declared = elements("xl/styles.xml", "{*}numFmts/{*}numFmt")
    codes = BUILT_IN_FORMATS | {entry["numFmtId"]: entry["formatCode"] for entry in declared}
    styles = {
        str(style): code
        for style, entry in enumerate(elements("xl/styles.xml", "{*}cellXfs/{*}xf"))
        if PADDED.fullmatch(code := codes.get(entry.get("numFmtId", ""), "")) or code.endswith("%")
    }
    targets = {entry["Id"]: entry["Target"] for entry in elements("xl/_rels/workbook.xml.rels", "*")}
    formats = {}
    for sheet in elements("xl/workbook.xml", "{*}sheets/{*}sheet") if styles else ():
        target = targets[sheet["id"]]
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
        formats[sheet["name"]] = {cell: styles[style] for cell, style in _xlsx_styles(xml) if style in styles}
    return formats


def _xlsx_styles(xml: bytes) -> Iterator[tuple[Cell, str]]:
    number = 0
    for _, row in ElementTree.iterparse(io.BytesIO(xml)):
        if row.tag.endswith("}row"):
            number, column = int(row.get("r", number + 1)), 0
            for cell in row:
                letters = cell.get("r", "").rstrip("0123456789")
                named = sum(26**power * (ord(letter) - 64) for power, letter in enumerate(letters[::-1]))
                column = named or column + 1
                yield (number - 1, column - 1), cell.get("s", "0")
            row.clear()


def _ods_merges(xml: bytes) -> dict[str, Merges]:
    by_sheet: dict[str, Merges] = {}
    merges: Merges = []
    row = 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)) if b"number-rows-spanned" in xml else ():
        if element.tag == f"{ODS_TABLE}table-row":
            column = 0
            for cell in element:
                if (height := int(cell.get(f"{ODS_TABLE}number-rows-spanned", 1))) > 1:
                    merges.append(((row, column), (row + height - 1, column)))
                column += int(cell.get(f"{ODS_TABLE}number-columns-repeated", 1))
            row += int(element.get(f"{ODS_TABLE}number-rows-repeated", 1))
            element.clear()
        elif element.tag == f"{ODS_TABLE}table":
            by_sheet[element.get(f"{ODS_TABLE}name", "")], merges, row = merges, [], 0
    return by_sheet
