"""Runs test files with pytest or unittest, and reports their cases as JUnit XML.

Usage: run.py FRAMEWORK [--select=PATTERN] FILE...

The framework is imported before /box is on the path, so no submitted module can stand in for it.
"""
from __future__ import annotations

import importlib
import os
import re
import sys
import traceback
import unittest
from collections.abc import Iterator
from xml.etree import ElementTree

BOX, REPORT = "/box", "/box/.report.xml"


def module_of(file: str) -> str:
    return os.path.splitext(os.path.normpath(file))[0].replace("/", ".")


def run_pytest(select: re.Pattern[str], files: list[str]) -> int:
    import pytest

    class Plugin:
        @pytest.hookimpl(tryfirst=True)
        def pytest_load_initial_conftests(self) -> None:
            sys.path.insert(0, BOX)

        def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
            def selected(item: pytest.Item) -> bool:
                file, _, rest = item.nodeid.partition("::")
                name, bracket, parameters = rest.partition("[")
                return bool(select.search(module_of(file) + "." + name.replace("::", ".") + bracket + parameters))

            items[:] = filter(selected, items)

    return int(pytest.main([
        "-q", "--tb=short", "-p", "no:cacheprovider", "--rootdir=" + BOX, "--continue-on-collection-errors", "--maxfail=0",
        "--junitxml=" + REPORT, "-o", "junit_logging=system-out", "-o", "junit_log_passing_tests=false", *files,
    ], plugins=[Plugin()]))


class Result(unittest.TestResult):
    def __init__(self) -> None:
        super().__init__()
        self.buffer = True
        self.passed: list[unittest.TestCase] = []

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passed.append(test)


def cases_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from cases_in(test)
        else:
            yield test


def run_unittest(select: re.Pattern[str], files: list[str]) -> int:
    report = ElementTree.Element("testsuite")

    def add(name: str, outcome: str = "", text: str = "") -> None:
        case = ElementTree.SubElement(report, "testcase", name=name)
        if outcome:
            text = re.sub("[^\t\n -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]", "?", text)
            # What the test printed follows the traceback, whose last line is the gist.
            gist = re.search(r"^(?!Traceback|\s|$).*", text, re.MULTILINE)
            ElementTree.SubElement(case, outcome, message=gist[0] if gist else "").text = text

    sys.path.insert(0, BOX)
    suite, result = unittest.TestSuite(), Result()
    for file in files:
        try:
            loaded = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(module_of(file)))
            suite.addTests(test for test in cases_in(loaded) if select.search(test.id()))
        except (Exception, SystemExit):
            add(module_of(file), "error", traceback.format_exc())
    suite.run(result)
    for test in result.passed + [test for test, _ in result.expectedFailures]:
        add(test.id())
    unexpected = [(test, "passed, but was expected to fail") for test in result.unexpectedSuccesses]
    for outcome, entries in ("failure", result.failures + unexpected), ("error", result.errors), ("skipped", result.skipped):
        for test, text in entries:
            add(getattr(test, "test_case", test).id(), outcome, text)  # A subtest counts as its test.
    ElementTree.ElementTree(report).write(REPORT, encoding="utf-8")
    return 0


def main(framework: str, *args: str) -> None:
    select = re.compile("".join(arg[len("--select="):] for arg in args if arg.startswith("--select=")))
    files = [arg for arg in args if not arg.startswith("--select=")]
    code = {"pytest": run_pytest, "unittest": run_unittest}[framework](select, files)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # A thread that the solution left running must not use up the time.


main(*sys.argv[1:])
