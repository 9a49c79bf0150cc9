"""Compare the library in the checkout and its headers with the ABI's baseline. Only additions pass."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from tools.abi_facts import Facts, header_facts, library_facts
from tools.jobs import ROOT, BuildError
from tools.library import LIBRARY_IN_PACKAGE

BASELINE = ROOT / "tools/abi_baseline.txt"


def check(baseline: Path, facts: Facts) -> list[str]:
    """Return the lines that the baseline lacks, or raise BuildError with each of its own that no longer holds."""
    recorded = [line.split(": ", 1) for line in baseline.read_text().splitlines()]
    breaks = [
        f"{name}: was {value}; is {facts.get(name, 'gone')}" for name, value in recorded if facts.get(name) != value
    ]
    if breaks:
        raise BuildError("\n".join(["the ABI has changed:", *breaks]))
    return [f"{name}: {facts[name]}" for name in sorted(facts.keys() - {name for name, _ in recorded})]


def record(baseline: Path, facts: Facts) -> list[str]:
    """As `check`, and then adds those lines."""
    additions = check(baseline, facts)
    baseline.write_text("".join(f"{line}\n" for line in sorted(baseline.read_text().splitlines() + additions)))
    return additions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="add what is new to the baseline")
    records = parser.parse_args().record
    facts = header_facts(ROOT / "include") | library_facts(ROOT / LIBRARY_IN_PACKAGE)
    additions = (record if records else check)(BASELINE, facts)
    print(*additions, f"{len(additions)} additions {'recorded' if records else 'to record with --record'}", sep="\n")


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(str(error))
