import re

from tests.support.server import assert_problem


def test_the_page_and_all_it_loads_are_public_and_strictly_confined(shared_server, backend):
    client = shared_server(backend, api_key="the-admin-key").client(key="")
    page = client.get("/")
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert not re.search(r"unsafe|\*|https?:|data:", policy)

    assets = {path: client.get(path) for path in re.findall(r'(?:src|href)="([^"]+)"', page.text)}
    assert {asset.status_code for asset in assets.values()} == {200}
    assert assets["console/main.js"].headers["content-type"] == "text/javascript; charset=utf-8"


def test_an_unchanged_file_is_not_sent_again(client):
    first = client.get("/console/main.js")
    assert first.headers["cache-control"] == "no-cache"
    assert client.get("/console/main.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 304
    assert (
        client.get("/console/lib/api.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 200
    )


def test_nothing_but_the_consoles_files_is_served(client):
    for path in ("", "lib", "missing.js", "%2e%2e/settings.py", "%00"):
        assert_problem(client.get(f"/console/{path}"), 404)
