"""NER and tagging, on generated sentences with about the tags and lengths of CoNLL-2003."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import Race, command
from seqeval.metrics import classification_report, f1_score
from seqeval.metrics.sequence_labeling import get_entities
from sklearn.metrics import accuracy_score

import textgauge as tg

Sentences = list[list[str]]
USUAL_SENTENCES = 5000
AVERAGES = ("micro", "macro")

# What people run in place of a scorer that reads files.
CONLL_SCRIPT = """
import sys
from seqeval.metrics import classification_report
sides = [
    [[row.split()[-1] for row in block.splitlines()] for block in open(name).read().split("\\n\\n")]
    for name in sys.argv[1:]
]
print(classification_report(*sides, output_dict=True)["micro avg"]["f1-score"])
"""


class Corpus(NamedTuple):
    gold: Sentences
    predicted: Sentences

    @classmethod
    def generate(cls, sentences: int, length: int = 20, types: int = 4) -> "Corpus":
        """About a fifth of the tokens are in entities, and the prediction mistakes 3% of all."""
        random = np.random.default_rng(0)
        ends = np.cumsum(random.integers(1, 2 * length, sentences))
        size = int(ends[-1])
        opens = random.random(size) < 0.6
        opens[[0, *ends[:-1]]] = True
        chunk = np.cumsum(opens) - 1
        kind = (random.integers(1, types + 1, size) * (random.random(size) < 0.2))[chunk]
        gold = np.maximum(2 * kind - opens, 0)
        predicted = np.where(random.random(size) < 0.03, random.permutation(gold), gold)
        names = np.array(["O", *(f"{mark}-T{n}" for n in range(types) for mark in "BI")])
        return cls(
            *([s.tolist() for s in np.split(names[c], ends[:-1])] for c in (gold, predicted))
        )


def races(data: Path, scratch: Path) -> Iterator[Race]:
    million = Corpus.generate(50_000)
    yield report_race("NER report, 1M tags", million, goal=30)
    yield report_race("NER report, 1M tags in 100 documents", Corpus.generate(100, length=10_000))
    yield report_race("NER report, 200,000 tags of 500 types", Corpus.generate(10_000, types=500))
    yield tagging_race(million)
    yield one_by_one_race(Corpus.generate(500))
    for sentences in (USUAL_SENTENCES, 10 * USUAL_SENTENCES):
        yield from file_races(Corpus.generate(sentences), scratch)


def report_race(work: str, corpus: Corpus, goal: float | None = None) -> Race:
    def ours() -> list[float | None]:
        run = tg.score("ner", prediction=corpus.predicted, reference=corpus.gold)
        return [run[f"{average}_f1"].value for average in AVERAGES]

    def peer() -> list[float]:
        report = classification_report(*corpus, output_dict=True, zero_division=0)
        return [report[f"{average} avg"]["f1-score"] for average in AVERAGES]

    return Race(work=work, peer_name="seqeval", ours=ours, peer=peer, goal=goal)


def tagging_race(corpus: Corpus) -> Race:
    def ours() -> float | None:
        run = tg.score("tagging", prediction=corpus.predicted, reference=corpus.gold)
        return run["accuracy"].value

    def peer() -> float:
        return accuracy_score(*([tag for tags in side for tag in tags] for side in corpus))

    return Race(work="Tagging, 1M tags", peer_name="scikit-learn's accuracy", ours=ours, peer=peer)


def one_by_one_race(corpus: Corpus) -> Race:
    pairs = [([gold], [predicted]) for gold, predicted in zip(*corpus, strict=True)]

    def ours() -> list[float]:
        score = partial(tg.score, "ner", metrics="micro_f1")
        return [score(prediction=p, reference=g)["micro_f1"].value or 0 for g, p in pairs]

    def peer() -> list[float]:
        return [f1_score(gold, predicted, zero_division=0) for gold, predicted in pairs]

    return Race(
        work=f"NER, {len(pairs)} calls on a sentence", peer_name="seqeval", ours=ours, peer=peer
    )


def file_races(corpus: Corpus, scratch: Path) -> Iterator[Race]:
    """The same entities in each layout. The peer reads the simplest, CoNLL's."""

    def files(name: str) -> list[Path]:
        return [scratch / f"{role}.{name.split()[0]}" for role in Corpus._fields]

    def ours(gold: Path, predicted: Path) -> float:
        printed = command("textgauge", "score", "ner", predicted, "-r", gold, "--json")
        return json.loads(printed)["scores"]["micro_f1"]["value"]

    def peer() -> float:
        return float(command("python", "-c", CONLL_SCRIPT, *files("CoNLL")))

    for name, write in LAYOUTS.items():
        for side, path in zip(corpus, files(name), strict=True):
            write(side, path)
        work = f"NER from {name}, {len(corpus.gold):,} sentences, whole command"
        yield Race(
            work=work, peer_name="seqeval script", ours=partial(ours, *files(name)), peer=peer
        )


def write_conll(sentences: Sentences, path: Path) -> None:
    blocks = ("\n".join(f"w{at} {tag}" for at, tag in enumerate(tags)) for tags in sentences)
    path.write_text("\n\n".join(blocks))


def write_records(
    marks_of: Callable[[str, list[str]], object], sentences: Sentences, path: Path
) -> None:
    """JSON lines, over texts that have a Han character for each tag, and none twice."""
    texts = (
        "".join(chr(0x4E00 + row % 999 + at) for at in range(len(tags)))
        for row, tags in enumerate(sentences)
    )
    records = (
        {"id": row, "text": text, "label": marks_of(text, tags)}
        for row, (text, tags) in enumerate(zip(texts, sentences, strict=True))
    )
    path.write_text("\n".join(json.dumps(r, ensure_ascii=False) for r in records), "utf-8")


def triples(_: str, tags: list[str]) -> list[tuple[int, int, str]]:
    return [(first, last + 1, label) for label, first, last in get_entities(tags)]


def objects(text: str, tags: list[str]) -> list[dict[str, object]]:
    return [
        {"start": start, "end": end, "label": label, "text": text[start:end]}
        for start, end, label in triples(text, tags)
    ]


def cluener(text: str, tags: list[str]) -> dict[str, object]:
    return {
        label: {text[first : last + 1]: [[first, last]] for _, first, last in entities}
        for label, entities in groupby(sorted(get_entities(tags)), key=lambda entity: entity[0])
    }


def answer(text: str, tags: list[str]) -> str:
    mentions = [{"text": one["text"], "type": one["label"]} for one in objects(text, tags)]
    return f"```json\n{json.dumps(mentions, ensure_ascii=False)}\n```"


LAYOUTS: dict[str, Callable[[Sentences, Path], None]] = {
    "CoNLL columns": write_conll,
    "lists of tags": partial(write_records, lambda _, tags: tags),
    "Doccano spans": partial(write_records, triples),
    "spans with mentions": partial(write_records, objects),
    "CLUENER": partial(write_records, cluener),
    "answers without offsets": partial(write_records, answer),
}
