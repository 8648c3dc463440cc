import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Gives a draft to write. It takes the file's place when the block ends, unless that raises."""
    target = path.resolve()
    with TemporaryDirectory(prefix=".intently-", dir=target.parent) as scratch:
        draft = Path(scratch, "draft")
        yield draft
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
