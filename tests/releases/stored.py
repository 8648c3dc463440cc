"""What each release left in this folder, and how to open it."""

import gzip
import json
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

FOLDER = Path(__file__).parent
RELEASES = sorted(FOLDER.glob("[0-9]*"))
PROJECT = "shop"
GUARANTEE = {"precision": 0.9, "lower_bound": 0.92, "coverage": 0.8, "queries": 300, "revision": 2}

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def read_json(path):
    return json.loads(path.read_bytes())


def restore(release, database_url):
    """Into an empty database. Returns what the release answered from it."""
    url = sa.make_url(database_url)
    backend = url.get_backend_name()
    if backend == "sqlite":
        Path(url.database).write_bytes(gzip.decompress((release / "sqlite.db.gz").read_bytes()))
    else:
        with psycopg.connect(libpq_url(database_url)) as connection:
            connection.execute(gzip.decompress((release / "postgresql.sql.gz").read_bytes()))
    return read_json(release / f"{backend}.json")


def libpq_url(database_url):
    return sa.make_url(database_url).set(drivername="postgresql").render_as_string(hide_password=False)


def ask(server, request, key=None):
    """The answer, less what a release is free to change: its built-in models, and a job's wording."""
    project, method, path, body, query = request
    answer = server.client(project, key).ok(method, path, body, **query)
    if path == "/admin/models":
        return sorted(
            (one for one in answer["items"] if one["kind"] != "built_in"), key=lambda one: one["id"]
        )
    if path == "/admin/jobs":
        return [{name: value for name, value in job.items() if name != "message"} for job in answer["items"]]
    if path in ("/history", "/queries"):  # their times were moved, so that they never expire
        return [
            {name: value for name, value in one.items() if name not in ("at", "last_seen")}
            for one in answer["items"]
        ]
    return answer


def logged_queries(client):
    groups = client.ok("GET", "/review")["items"]
    return {query["text"]: query["count"] for group in groups for query in group["queries"]}
