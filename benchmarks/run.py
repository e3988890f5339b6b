"""Race textgauge against its peers, and print the ratios as a Markdown table."""

import argparse
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

import harness

WORKLOADS = [module.name for module in pkgutil.iter_modules([Path(__file__).parent / "workloads"])]


def table_row(outcome: harness.Outcome) -> str:
    race = outcome.race
    goal = "" if race.goal is None else f"{race.goal:.3g}x"
    if race.goal is not None and outcome.ratio < race.goal:
        goal += " **missed**"
    cells = [
        race.work,
        race.peer_name,
        f"{outcome.peer:.3g} s",
        f"{outcome.ours:.3g} s",
        f"{outcome.ratio:.1f}x" if outcome.ratio >= 2 else f"{outcome.ratio:.2f}x",
        goal,
        f"{outcome.difference:.0e}" if outcome.difference else "0",
        race.remark(),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as in benchmarks/README.md")
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)}; all by default")
    parser.add_argument("-k", default="", metavar="TEXT", help="only races that have this text")
    options = parser.parse_args()
    print("| Work | Peer | Peer's time | Ours | Ratio | Goal | Largest difference | |")
    print("|---|---|--:|--:|--:|---|--:|---|")
    for name in options.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as scratch:
            for race in import_module(f"workloads.{name}").races(options.data, Path(scratch)):
                if options.k in f"{race.work} {race.peer_name}":
                    print(table_row(harness.run(race)), flush=True)


if __name__ == "__main__":
    main()
