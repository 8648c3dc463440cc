"""Record this release for the tests of all later ones. It needs PostgreSQL, and `pg_dump` on PATH.

INTENTLY_TEST_POSTGRES_URL=postgresql://... python -m tests.releases.make
"""

import gzip
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from intently import __version__
from intently.api.app import create_app
from intently.store import keys
from intently.store.database import Database
from intently_models.training.loop import Run
from intently_models.training.recipe import train
from tests.releases import interface
from tests.releases.stored import FOLDER, PROJECT, ask, libpq_url, logged_queries
from tests.support.databases import POSTGRES_URL, fresh_database, run_sql
from tests.support.server import Server
from tests.support.tiny import tiny_domain, tiny_encoder, tiny_recipe, tiny_task
from tests.support.training import Worker, finished

ADMIN_KEY = "while-recording"
QUERIES = [
    "my parcel delivery please",
    "can you help with the debit pin",
    "i need a pizza salad",
    "zzz 42",
    "a playlsit with a sonng",
]
SETTINGS = {"threshold": 0.4, "retriever": "hybrid", "log_queries": True, "log_retention_days": 90}
SETTINGS |= {"confidence_slope": 1.25, "confidence_intercept": -0.5}
UNUSUAL = {
    "name": "faq/تحية",
    "examples": ["hello 🙏", "=1+1", 'two\nlines, "quoted"'],
    "description": "a greeting",
    "threshold": 0.25,
    "metadata": {"queue": "front desk", "weight": 1.0, "tags": [None, True]},
}


def fill(server, database_url, cache):
    """Returns the export."""
    shop, other = server.client(PROJECT), server.client("other")
    shop.teach(tiny_task() | {"deleted": ["gone"]})
    shop.ok("DELETE", "/classes/deleted")
    shop.ok("POST", "/classes", [UNUSUAL, {"name": "empty"}])
    shop.ok("POST", "/examples", {"label": None, "texts": ["what is 6 times 7"]})
    shop.ok("PATCH", f"/projects/{PROJECT}", SETTINGS)
    other.ok("POST", "/queries", {"texts": ["a parcel for me"]})
    other.teach({"yes": ["yes please"], "no": ["not now"]})
    export = shop.get("/export", params={"format": "json"}).content
    shop.classify_all(QUERIES)  # for the log
    with Worker(database_url, cache_dir=cache):
        job = finished(shop, shop.ok("POST", "/admin/retrain", {"steps": 1}))
    assert job["activated"], job
    other.ok("POST", "/admin/retrain", {"seed": 7})  # it stays queued
    return export


def record(server):
    """Requests that show what the database holds, each with its answer."""
    pages = ["/classes", "/examples", "/admin/jobs", "/admin/models", "/history", "/queries"]
    requests = [
        [project, "GET", path, None, {"limit": 1000}] for project in (PROJECT, "other") for path in pages
    ]
    requests += [
        [PROJECT, "GET", "/export", None, {"format": "json"}],
        [PROJECT, "GET", "/export", None, {"format": "json", "revision": 1}],
        [PROJECT, "GET", "/projects", None, {}],
    ]
    return [{"request": request, "answer": ask(server, request)} for request in requests]


def make_keys(database_url):
    with closing(Database(database_url)) as database, database.write() as connection:
        return {
            scope: keys.create(connection, scope, project, f"a test's {scope} key")
            for scope, project in [("classify", PROJECT), ("write", PROJECT), ("admin", None)]
        }


def dump(backend, database_url):
    if backend == "sqlite":
        path = Path(sa.make_url(database_url).database)
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("VACUUM")
        return "sqlite.db.gz", path.read_bytes()
    command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", libpq_url(database_url)]
    # Lines for psql, and settings that an older server lacks.
    unwanted = rb"(?m)^(\\(un)?restrict|SET transaction_timeout) .*\n"
    return "postgresql.sql.gz", re.sub(unwanted, b"", subprocess.check_output(command))


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def record_interface(release):
    write_json(release / "openapi.json", create_app().openapi())
    write_json(release / "interface.json", interface.everything_else())


def make(release, scratch):
    release.mkdir()
    record_interface(release)
    model, cache = release / "model", scratch / "cache"
    recipe = tiny_recipe(
        tiny_encoder(scratch / "encoder"),
        name="tiny",
        mend_typos=True,
        tagger={"encoder_layer": 0, "width": 16},
        tagger_training={"messages": 2000, "steps": 400},
        clear_margin=0.25,
    )
    train([tiny_domain()], model, recipe, Run())
    for backend in ("sqlite", "postgresql"):
        with fresh_database(backend, scratch) as url:
            with Server(url, model=model, cache_dir=cache, api_key=ADMIN_KEY) as server:
                export = fill(server, url, cache)
                recorded = {"requests": record(server), "keys": make_keys(url)}
                recorded["logged"] = logged_queries(server.client(PROJECT))
            run_sql(url, "UPDATE logged_queries SET last_seen = '2999-01-01 00:00:00'")  # never to expire
            run_sql(url, "UPDATE history SET at = '2999-01-01 00:00:00'")
            name, content = dump(backend, url)
        (release / name).write_bytes(gzip.compress(content, mtime=0))
        write_json(release / f"{backend}.json", recorded)
    (release / "export.json").write_bytes(export)


def main():
    release = FOLDER / __version__
    if release.exists():
        sys.exit(f"{__version__} is recorded already, and a record never changes. Raise the version.")
    if not POSTGRES_URL:
        sys.exit("Set INTENTLY_TEST_POSTGRES_URL to a server on which databases may be created.")
    with TemporaryDirectory() as scratch:
        make(Path(scratch, "release"), Path(scratch))
        shutil.move(Path(scratch, "release"), release)


if __name__ == "__main__":
    main()
