"""Runs rdma-core's tests, unpacked in ./tests, and writes the names of those that pass to a file.

Usage: pyverbs_suite.py FILE [PART-OF-A-NAME...]. It ends by counting the reasons for skipping.
The exit status is 1 if any test fails.
"""

import collections
import importlib
import re
import sys
import unittest


class Result(unittest.TextTestResult):
    passed: list[str] = []

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed.append(test.id())


def group_of(test: unittest.TestCase, reason: str) -> str:
    vendor = re.match(r"tests\.test_(mlx5|efa|cuda)", test.id())
    return f"for {vendor[1]} devices" if vendor else f"{test.id().split('.')[1]}: {reason}"


def main() -> int:
    report, *parts = sys.argv[1:]
    del sys.argv[1:]
    sys.path += ["tests", "."]
    importlib.import_module("args_parser").parser.parse_args()
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{part}*" for part in parts] or None
    suite = loader.loadTestsFromModule(importlib.import_module("tests"))
    result = unittest.TextTestRunner(verbosity=2, resultclass=Result).run(suite)
    skips = collections.Counter(group_of(*skip) for skip in result.skipped)
    for group, count in skips.most_common():
        print(f"{count:4} skipped, {group}")
    with open(report, "w", encoding="utf-8") as out:
        out.writelines(name + "\n" for name in Result.passed)
    return 0 if result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
