"""An mbox or an .eml file, which has no labels to import."""

from intently.formats.entries import Entries
from intently.formats.errors import NoLabelsError
from intently.formats.input_file import InputFile
from intently.formats.tables.shape import AS_QUERIES


def read(file: InputFile) -> Entries:
    problem = f"the file is mail, which has no labels. {AS_QUERIES}"
    raise NoLabelsError(file.name, f"{problem} To import .eml files, put them in a folder for each class.")
