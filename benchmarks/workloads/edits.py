"""TER, error rates and question answering."""

import json
from collections.abc import Iterator
from pathlib import Path

import corpora
import jiwer
from harness import Race
from sacrebleu.metrics import TER

import textgauge as tg


def races(data: Path, scratch: Path) -> Iterator[Race]:
    folder = data / "mt/wmt22/zh-en"
    outputs = [_lines(path) for path in sorted(folder.glob("*.hyp.*"))]
    references = [_lines(path) for path in sorted(folder.glob("*.ref.*"))]
    yield _ter(outputs[0], references[0])
    predictions = [line for lines in outputs for _ in references for line in lines]
    gold = [line for _ in outputs for lines in references for line in lines]
    yield _error_rate("wer", predictions, gold, goal=2)
    yield _error_rate("cer", predictions, gold)
    yield _squad(data / "qa/squad1.1")


def _lines(path: Path) -> list[str]:
    # jiwer splits words only at the plain space.
    return [" ".join(line.split()) for line in corpora.lines(path)]


def _values(task: str, prediction: list, reference: list, *metrics: str) -> list[float]:
    run = tg.score(task, prediction=prediction, reference=reference, metrics=metrics)
    return [run[metric].value for metric in metrics]


def _ter(predictions: list[str], references: list[str]) -> Race:
    return Race(
        work=f"TER, {len(predictions):,} WMT segments",
        peer_name="sacrebleu",
        ours=lambda: _values("generation", predictions, references, "ter"),
        peer=lambda: [TER().corpus_score(predictions, [references]).score],
        goal=50,
    )


def _error_rate(
    name: str, predictions: list[str], references: list[str], goal: float | None = None
) -> Race:
    return Race(
        work=f"{name.upper()}, {len(predictions):,} WMT segments",
        peer_name="jiwer",
        ours=lambda: _values("generation", predictions, references, name),
        peer=lambda: [getattr(jiwer, name)(references, predictions)],
        goal=goal,
    )


def _squad(folder: Path) -> Race:
    from torchmetrics.functional.text import squad

    given = json.loads((folder / "bert-ensemble.json").read_bytes())
    articles = json.loads((folder / "dev-v1.1.json").read_bytes())["data"]
    answers = {
        question["id"]: [answer["text"] for answer in question["answers"]]
        for article in articles
        for paragraph in article["paragraphs"]
        for question in paragraph["qas"]
    }
    predictions, references = [given[key] for key in answers], list(answers.values())
    metrics = "exact_match(normalize=squad)", "token_f1(normalize=squad)"
    records = [{"id": key, "prediction_text": given[key]} for key in answers]
    targets = [{"id": key, "answers": {"text": texts}} for key, texts in answers.items()]
    return Race(
        work=f"Exact match and F1, {len(answers):,} SQuAD questions",
        peer_name="torchmetrics",
        ours=lambda: _values("qa", predictions, references, *metrics),
        peer=lambda: [float(value) / 100 for value in squad(records, targets).values()],
        goal=10,
        tolerance=1e-5,  # torchmetrics sums in float32
    )
