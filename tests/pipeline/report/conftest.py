import os
import shutil
from datetime import datetime, timedelta
from types import SimpleNamespace
from unittest import mock

import pytest
from playwright.sync_api import sync_playwright

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from pipeline.release import build
from tests.support.cli import Cli
from tests.support.prebuilt import prebuilt
from tests.support.sharing import hostile_warehouse


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def cli(cli):
    """The public copy behind a report is built as `quick_builds` builds a release. The prebuilt sites are not."""
    with mock.patch("pipeline.export.privacy.open_draft", lambda path: build.open_draft(path, None, keep_views=False)):
        yield cli


def site_of(cli, folder):
    cli("report", "--out", folder / "site")
    return folder / "site"


@prebuilt
def demo_site(folder, demo_warehouse):
    return site_of(demo_warehouse, folder)


@prebuilt
def real_site(folder, real_warehouse):
    return site_of(real_warehouse, folder)


@prebuilt
def story_site(folder, story):
    return site_of(story.cli, folder)


@prebuilt
def boards_site(folder, boards_alone):
    return site_of(boards_alone, folder)


@prebuilt
def hostile_site(folder):
    return site_of(hostile_warehouse(folder / "data"), folder)


@prebuilt
def crowd(folder):
    """On kernel 1, each of 115 users beats the one before, but 115 ties with 114. Only user 1 has tried stack v1.0."""
    upstream = generate(kernels=2, submissions=0)
    start = datetime(2026, 8, 1)
    for user_id in range(1, 116):
        upstream.submit(1, user_id, start + timedelta(hours=user_id), speedup=0.5 + min(user_id, 114) / 100)
    upstream.submit(1, 1, start, evaluation_stack_version="v1.0")
    with StandIn(upstream).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
    return SimpleNamespace(cli=cli, site=site_of(cli, folder))


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """Fails its test on any console message, script error, dialog, or request for more than a file."""
    faults = []
    page = browser.new_page(offline=True)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith("file://") or faults.append(request.url))
    yield page
    page.close()
    assert faults == []
