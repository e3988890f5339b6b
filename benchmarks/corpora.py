"""The public texts that several workloads read."""

from itertools import product
from pathlib import Path


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def wmt_pairs(data: Path) -> tuple[list[str], list[str]]:
    """In German and English: each system against each reference, then against the next system."""
    pairs = []
    for direction in ("en-de", "zh-en"):
        folder = data / "mt" / "wmt22" / direction
        systems = [lines(path) for path in sorted(folder.glob("*.hyp.*"))]
        golds = [lines(path) for path in sorted(folder.glob("*.ref.*"))]
        rivals = zip(systems, [*systems[1:], systems[0]], strict=True)
        for system, gold in [*product(systems, golds), *rivals]:
            pairs += [pair for pair in zip(system, gold, strict=True) if pair[1].strip()]
    return [prediction for prediction, _ in pairs], [reference for _, reference in pairs]
