"""A Parquet file as a table, whose header holds its columns' names."""

from intently.formats.errors import FileError, check_count, check_size, place
from intently.formats.input_file import InputFile
from intently.formats.parsing.child_process import ParserFailed, parse_in_child
from intently.formats.parsing.delimited import Row

DAMAGED = "the Parquet file is damaged, cut short or encrypted. Export it again."


def parquet_table(file: InputFile) -> list[Row]:
    limits = file.limits
    max_rows = 2 * max(limits.examples, 10_000)  # with more, too many are examples or too many are skipped
    try:
        table = parse_in_child(
            "parquet_cells", file.name, file.data, file.budget, max_rows, limits.unpacked_bytes
        )
    except ParserFailed as failure:
        check_size(
            limits.unpacked_bytes + failure.is_out_of_memory, limits.unpacked_bytes, "unpacked, the file"
        )
        raise FileError(file.name, DAMAGED, code="damaged_file") from None
    file.budget.unpack(table["size"])
    check_count(file.name, table["count"], max_rows, "rows", limits)
    return [
        (place(file.name, f"row {number}" if number else "the schema"), cells)
        for number, cells in enumerate(table["rows"])
    ]
