"""Whether real tables are read as expected: python -m benchmarks.tables FOLDER

FOLDER holds tables and an expected.json that gives, for each file name: `rows`, `features` (names, or a
count), `either_way` (names that may be kept or left out), `standardise` and `accepted_k`.
"""

import argparse
import json
import sys
from pathlib import Path

import whichk
from benchmarks.timing import print_header, print_row


def faults(result, expected):
    features = [name for name in result.features if name not in expected["either_way"]]
    counted = isinstance(expected["features"], int)
    found = {
        "rows": result.n_rows,
        "features": len(features) if counted else features,
        "standardise": result.standardised,
    }
    wrong = [f"{key} {value}" for key, value in found.items() if value != expected[key]]
    return wrong + ([] if result.k in expected["accepted_k"] else [f"k not in {expected['accepted_k']}"])


def check(folder, method):
    print_header("file", "k", "verdict", "faults")
    failed = False
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        result = whichk.choose_k(folder / name, method)
        wrong = faults(result, expected)
        failed |= bool(wrong)
        print_row([name, result.k, result.verdict, "; ".join(wrong) or "none"])
    return failed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", default="auto")
    arguments = parser.parse_args()
    sys.exit(check(arguments.folder, arguments.method))


if __name__ == "__main__":
    main()
