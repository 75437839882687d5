"""A pytest plugin that tells archproof which tests use a fixture that is set up once for many, and how many have
run. It also leaves out all but the tests that archproof runs again."""

import os
from typing import Any, Dict, Iterator, List

import pytest

LABEL = "PYTEST_CURRENT_TEST"
names: Dict[Any, str] = {}  # of each such fixture's last setup


def note(fixture: str, test: str) -> None:
    try:
        with open(os.environ["ARCHPROOF_FIXTURES"], "ab") as file:
            file.write(os.fsencode(f"{fixture}\0{test}\0"))
    except (KeyError, OSError):
        pass  # The fixture's records are then no test's own.


@pytest.hookimpl(hookwrapper=True)  # type: ignore
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    """Gives the setup a name of its own, under which the driver's shim records it."""
    label = os.environ.get(LABEL)
    if not label or fixturedef.scope == "function" or "ARCHPROOF_FIXTURES" not in os.environ:
        yield
        return
    test, _, stage = label.rpartition(" ")
    names[fixturedef] = f"{test} \t{fixturedef.argname}"
    note(names[fixturedef], test.split(" \t")[0])
    os.environ[LABEL] = f"{names[fixturedef]} {stage}"
    try:
        yield
    finally:
        os.environ[LABEL] = label


@pytest.hookimpl(hookwrapper=True)  # type: ignore
def pytest_runtest_setup(item: Any) -> Iterator[None]:
    """Notes what the test asks for by name. A fixture that every test gets unasked is none of its work."""
    yield
    info = getattr(item, "_fixtureinfo", None)
    wanted: List[str] = list(getattr(info, "argnames", ()))
    for name in wanted:
        for fixturedef in getattr(info, "name2fixturedefs", {}).get(name, ())[-1:]:
            wanted.extend(other for other in fixturedef.argnames if other not in wanted)
            if fixturedef in names:
                note(names[fixturedef], item.nodeid)


class Counter:
    def __init__(self, session: Any, path: str) -> None:
        self.session = session
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
        self.done = 0

    def pytest_runtest_logfinish(self) -> None:
        self.done += 1
        try:
            os.pwrite(self.file, b"%10d %10d" % (self.done, self.session.testscollected), 0)
        except OSError:
            pass


def pytest_sessionstart(session: Any) -> None:
    """A pytest that a test starts counts for nothing, and xdist's first process hears of every test."""
    if LABEL not in os.environ and not hasattr(session.config, "workerinput"):
        try:
            session.config.pluginmanager.register(Counter(session, os.environ["ARCHPROOF_FIXTURES"] + ".count"))
        except (KeyError, OSError):
            pass


def junit_name(nodeid: str) -> str:
    path, bracket, parameters = nodeid.partition("[")
    file, *inner = path.split("::")
    module = file[: -len(".py")] if file.endswith(".py") else file
    return ".".join([module.replace("/", "."), *inner]) + bracket + parameters


def pytest_collection_modifyitems(items: List[Any]) -> None:
    if "ARCHPROOF_ONLY" in os.environ:
        with open(os.environ["ARCHPROOF_ONLY"], encoding="utf-8", errors="replace") as file:
            wanted = set(file.read().splitlines())
        items[:] = [item for item in items if junit_name(item.nodeid) in wanted] or items
