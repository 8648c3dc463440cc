import datetime
import re

from tests.formats.files import examples, fixture, read, refusal, skipped, unzipped, workbook, zipped

TABLE = [["text", "label"], ["hi", "greet"], ["hello", "greet"]]
GREET = {"greet": ["hi", "hello"]}
SHEET = "xl/worksheets/sheet1.xml"


def test_cells_read_as_they_show():
    def format_cells(sheet):
        sheet["B4"].number_format = "000"

    rows = [["a", 7], ["b", 7.0], ["c", 7], [12345, True], [datetime.datetime(2024, 3, 1), 2.5]]
    dataset = read(workbook(format_cells, Data=[["Text", "Label"], *rows]))
    assert dataset.format == "xlsx"
    assert examples(dataset) == {"7": ["a", "b"], "007": ["c"], "TRUE": ["12345"], "2.5": ["2024-03-01"]}


def test_a_title_an_offset_and_a_sheet_of_notes():
    dataset = read(
        workbook(Notes=[["Read me", "first"]], Data=[["Bot"], [], *[[None, *row] for row in TABLE]])
    )
    assert examples(dataset) == GREET
    assert list(skipped(dataset)) == ["sheet 'Notes'", "sheet 'Data', row 1"]


def test_a_merged_label_covers_its_rows():
    rows = [["text", "label"], ["hi", "greet"], ["hello"], ["unsorted"]]
    dataset = read(workbook(lambda sheet: sheet.merge_cells("B2:B3"), Data=rows))
    assert examples(dataset) == GREET
    assert list(skipped(dataset)) == ["sheet 'Data', row 4"]


def test_errors_and_formulas_without_a_value_are_reported():
    dataset = read(workbook(Data=[*TABLE, ["yo", "#N/A"], ["=A2", "greet"]]))
    assert examples(dataset) == GREET
    assert len(dataset.skipped) == 2


def test_two_sheets_of_examples_need_the_option():
    data = workbook(Train=TABLE, Test=[TABLE[0], ["bye", "leave"]])
    assert "'Train', 'Test'" in refusal(data)
    assert examples(read(data, sheet="train")) == GREET
    assert examples(read(data, sheet="all")) == GREET | {"leave": ["bye"]}
    assert "sheet is 'Dev'" in refusal(data, sheet="Dev")


def test_a_wrongly_stated_size_loses_no_row():
    parts = unzipped(workbook(Data=TABLE))
    parts[SHEET], changes = re.subn(rb'dimension ref="[^"]+"', b'dimension ref="A1:B2"', parts[SHEET])
    assert changes == 1
    assert examples(read(zipped(parts))) == GREET


def test_a_workbook_in_a_zip():
    assert examples(read(zipped({"bot/data.xlsx": workbook(Data=TABLE)}))) == GREET


def test_damaged_and_old_workbooks():
    data = workbook(Data=TABLE)
    parts = unzipped(data)
    assert "cut short" in refusal(data[:-100])
    assert "damaged" in refusal(zipped(parts | {SHEET: parts[SHEET][:-200]}))
    assert ".xls" in refusal(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")


def test_workbooks_that_expand():
    parts = unzipped(workbook(Data=TABLE))
    filler = parts[SHEET].replace(b"<sheetData>", b"<sheetData>" + b"<row/>" * 1_000_000)
    assert "expands" in refusal(zipped(parts | {SHEET: filler}), status=413)
    entities = b'<!DOCTYPE w [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>' + parts[SHEET]
    assert "damaged" in refusal(zipped(parts | {SHEET: entities}))


def test_long_numbers_and_percentages():
    def format_cells(sheet):
        sheet["B2"].number_format = "0%"

    assert examples(read(workbook(format_cells, Data=[TABLE[0], [4012888888881881, 0.25]]))) == {
        "25%": ["4012888888881881"]
    }


def test_a_merged_label_covers_its_rows_in_ods():
    def cell(text, more=""):
        return (
            f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'
        )

    indent = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        cell("text") + cell("label"),
        cell("hi") + cell("greet", 'table:number-rows-spanned="2"'),
        cell("hello") + "<table:covered-table-cell/>",
        cell("unsorted"),
    ]
    table = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    table += "".join(f"<table:table-row>{indent}{row}</table:table-row>" for row in rows)
    parts = unzipped(fixture("bikes.ods"))
    parts["content.xml"] = re.sub(
        rb"<table:table-row>.*</table:table-row>", table.encode(), parts["content.xml"]
    )
    dataset = read(zipped(parts))
    assert examples(dataset) == GREET
    assert list(skipped(dataset)) == ["sheet 'Bikes', row 7"]
