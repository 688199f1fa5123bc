"""Checks that a framework is installed, and the syntax of sources.

Usage: check.py MODULE FILE...
"""
import importlib.util
import sys

NO_FRAMEWORK = 125


def main(framework: str, *files: str) -> int:
    if importlib.util.find_spec(framework) is None:
        print(framework, "is not installed for", sys.executable, file=sys.stderr)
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
