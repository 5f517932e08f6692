"""Drive the Chromium on PATH."""

from contextlib import contextmanager

from tests.support.programs import find_program, missing


@contextmanager
def chromium():
    """Yield a headless browser that can resolve no name, so that a page under test stays on loopback."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright")
    program = find_program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )
        yield browser
        browser.close()
