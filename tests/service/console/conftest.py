import pytest
from playwright.sync_api import sync_playwright

from tests.support.console import DESKTOP, Console
from tests.support.office import smtp  # noqa: F401
from tests.support.served import Served

# Chromium's own requests, for updates and the like, find no host.
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# Without these it draws through an emulated GPU.
NO_GPU = ("--disable-gpu", "--disable-software-rasterizer")


@pytest.fixture(scope="module")
def browser(program):
    """The headless shell, since the whole browser builds a window for each test."""
    shell, options = program("chromium-headless-shell"), [LOOPBACK_ONLY, "--no-proxy-server", *NO_GPU]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shell, args=options)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("data"), "--workers", "2", INKRUN_SEND_TIMEOUT_SECONDS="3") as served:
        yield served


@pytest.fixture
def console(browser, served):
    with browser.new_context(viewport=DESKTOP, locale="en-GB", timezone_id="Europe/London") as context:
        console = Console(context.new_page(), served)
        yield console
        assert not console.faults
