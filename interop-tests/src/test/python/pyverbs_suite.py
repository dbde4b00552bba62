"""Runs rdma-core's tests, unpacked in ./tests, and writes the names of those that pass to a file.

Usage: pyverbs_suite.py FILE. The exit status is 1 if any test fails.
"""

import importlib
import sys
import unittest


class Result(unittest.TextTestResult):
    passed: list[str] = []

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed.append(test.id())


def main() -> int:
    report = sys.argv.pop()
    sys.path.insert(0, "tests")
    importlib.import_module("args_parser").parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module("tests"))
    result = unittest.TextTestRunner(verbosity=2, resultclass=Result).run(suite)
    with open(report, "w", encoding="utf-8") as out:
        out.writelines(name + "\n" for name in Result.passed)
    return 0 if result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
