"""Checks that a framework is installed, and the syntax of sources.

Usage: check.py MODULE FILE...
"""
import importlib
import sys

NO_FRAMEWORK = 125


def main(framework: str, *files: str) -> int:
    try:
        importlib.import_module(framework)
    except Exception as error:
        print(f"{framework} is not installed for {sys.executable}, or is broken: {error}", file=sys.stderr)
        return NO_FRAMEWORK
    for name in files:
        try:
            with open(name, "rb") as source:
                compile(source.read(), name, "exec")
        except (SyntaxError, ValueError) as error:
            sys.excepthook(type(error), error.with_traceback(None), None)
            return 1
    return 0


sys.exit(main(*sys.argv[1:]))
