from datetime import UTC, datetime

import pytest
import yaml

from dq_platform.cycle.outputs import refresh_verdicts
from dq_platform.demo import create_demo
from dq_platform.publish.cockpit.publishing import write_cockpit
from dq_platform_tests.support.estate import Estate


class Cockpit:
    """A written page in the browser, with the lake that it shows."""

    def __init__(self, page):
        self.page, self.problems = page, []
        page.set_default_timeout(20_000)
        page.on("console", lambda line: line.type in ("error", "warning") and self.problems.append(line.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or self.problems.append(sent.url))

    def open(self, estate, now=None, **options):
        self.estate = estate
        with estate.warehouse() as warehouse:
            write_cockpit(warehouse, estate.folder / "cockpit.html", now or estate.now, **options)
        self.page.goto("about:blank")
        self.page.goto((estate.folder / "cockpit.html").as_uri())
        assert self.problems == []
        return self

    def settle(self):
        # A function, since the page's policy forbids evaluating text.
        self.page.wait_for_function("() => document.getElementById('view').dataset.address === location.hash")
        self.page.wait_for_selector("[aria-busy]", state="detached")

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()
        self.settle()

    def view(self, name):
        self.page.get_by_role("navigation").get_by_role("link", name=name).click()
        self.settle()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label, exact=True).select_option(label=option)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def figures(self, within):
        return dict(zip(self.texts(f"{within} dt"), self.texts(f"{within} dd"), strict=True))

    def sql(self, query):
        with self.estate.warehouse() as warehouse:
            return [tuple(row.values()) for row in warehouse.rows(query)]


@pytest.fixture
def cockpit(page):
    cockpit = Cockpit(page)
    yield cockpit
    assert cockpit.problems == []


@pytest.fixture(scope="session")
def demo_estate(tmp_path_factory):
    folder, now = tmp_path_factory.mktemp("demo"), datetime(2026, 11, 20, 9, tzinfo=UTC)
    settings = yaml.safe_load(create_demo(folder, now=now).read_text())
    estate = Estate(folder)
    estate.now = now
    estate.configure(**settings)
    estate.refresh()
    with estate.building() as builder:
        refresh_verdicts(builder, now)
    return estate


@pytest.fixture
def demo(cockpit, demo_estate):
    cockpit.page.clock.set_fixed_time(demo_estate.now)
    return cockpit.open(demo_estate)
