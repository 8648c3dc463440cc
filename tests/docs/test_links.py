from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT, anchors, links


def resolves(page, link):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = (ROOT / page).parent / unquote(url.path) if url.path else ROOT / page
    return target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {urlsplit(link).path for link in links("README.md")}
    assert {page for page in PAGES if page.startswith("docs/")} - linked == set()
