"""BLEU, chrF and ROUGE, from Python lists and as a whole command."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace

import bleuscore
import corpora
import fast_rouge
import fastchrf
import jieba
import numpy as np
import sacrebleu
from harness import Race, command
from rouge_score.rouge_scorer import RougeScorer

import textgauge as tg

ROUGES = ["rouge1", "rouge2", "rougeL"]
ASCII_ROUGES = [f"{name}(tokenize=ascii)" for name in ROUGES]
SEGMENTS_PER_DOCUMENT = 200


def races(data: Path, scratch: Path) -> Iterator[Race]:
    wmt = data / "mt" / "wmt22"
    predictions, references = corpora.wmt_pairs(data)
    yield from _against_rust(f"{len(predictions):,} WMT segments", predictions, references, True)
    documents = _documents(predictions), _documents(references)
    yield from _against_rust(f"{len(documents[0])} long documents", *documents, False)
    tenfold = predictions * 10, references * 10
    yield from _against_rust(f"{len(tenfold[0]):,} segments", *tenfold, False)
    yield _chinese_bleu(wmt / "en-zh")
    yield _chinese_rouge(data / "summarization" / "csds-final")
    yield _many_references(data / "summarization" / "summeval")
    yield from (_reward(predictions[:1024], references[:1024], batch) for batch in (1, 64))
    yield _whole_command(wmt / "zh-en")


def _against_rust(
    work: str, predictions: list[str], references: list[str], has_goal: bool
) -> Iterator[Race]:
    wrapped = [[text] for text in references]

    def bleu() -> list[float]:
        return [100 * bleuscore.compute(references=wrapped, predictions=predictions)["bleu"]]

    def rouge() -> list[float]:
        scores = fast_rouge.score_batch_flat(references, predictions)
        return [np.mean(getattr(scores, f"{name}_fmeasure")) for name in ROUGES]

    yield Race(
        work=f"BLEU, {work}",
        peer_name="bleuscore",
        ours=_scorer(predictions, references, ["bleu"]),
        peer=bleu,
        goal=4 if has_goal else None,
    )
    # fastchrf scores sentences only, so both sides give each sentence's score.
    singles = [[text] for text in predictions]

    def chrf() -> np.ndarray:
        run = tg.score("generation", prediction=predictions, reference=references, metrics=["chrf"])
        return run.per_example()["chrf"].to_numpy()

    yield Race(
        work=f"chrF, {work}",
        peer_name="fastchrf",
        ours=chrf,
        peer=lambda: np.ravel(fastchrf.pairwise_chrf(singles, wrapped)),
        goal=10 if has_goal else None,
    )
    yield Race(
        work=f"ROUGE-1, 2 and L, {work}",
        peer_name="rouge-rust",
        ours=_scorer(predictions, references, ASCII_ROUGES),
        peer=rouge,
        goal=2 if has_goal else None,
    )


def _chinese_bleu(folder: Path) -> Race:
    predictions = corpora.lines(min(folder.glob("*.hyp.*")))
    sets = [corpora.lines(path) for path in sorted(folder.glob("*.ref.*"))]
    references = [list(texts) for texts in zip(*sets, strict=True)]
    return Race(
        work=f"Chinese BLEU, {len(predictions):,} segments with {len(sets)} references each",
        peer_name="sacrebleu",
        ours=_scorer(predictions, references, ["bleu(tokenize=zh)"]),
        peer=lambda: [sacrebleu.corpus_bleu(predictions, sets, tokenize="zh").score],
    )


def _chinese_rouge(folder: Path) -> Race:
    predictions = corpora.lines(folder / "PGN_true_preds.txt")
    references = corpora.lines(folder / "gold_refs.txt")

    def words(text: str) -> list[str]:
        return [word.lower() for word in jieba.cut(text) if any(map(str.isalnum, word))]

    scorer = RougeScorer(ROUGES, tokenizer=SimpleNamespace(tokenize=words))
    return Race(
        work=f"Chinese ROUGE-1, 2 and L, {len(predictions):,} summaries",
        peer_name="jieba with rouge-score",
        ours=_scorer(predictions, references, ROUGES),
        peer=lambda: _mean_f1(list(map(scorer.score, references, predictions))),
        goal=10,
    )


def _many_references(folder: Path) -> Race:
    rows = [json.loads(line) for line in corpora.lines(folder / "M22_outputs_annotations.jsonl")]
    predictions, references = ([row[key] for row in rows] for key in ("decoded", "references"))
    scorer = RougeScorer(ROUGES, use_stemmer=True)
    metrics = [f"{name}(tokenize=ascii,stem=true)" for name in ROUGES]
    return Race(
        work=f"Stemmed ROUGE, {len(rows)} summaries with 11 references each",
        peer_name="rouge-score",
        ours=_scorer(predictions, references, metrics),
        peer=lambda: _mean_f1(list(map(scorer.score_multi, references, predictions))),
    )


def _reward(predictions: list[str], references: list[str], batch: int) -> Race:
    pairs = list(zip(predictions, references, strict=True))

    def rewards(rows: slice) -> np.ndarray:
        sides = {"prediction": predictions[rows], "reference": references[rows]}
        run = tg.score("generation", **sides, metrics=["bleu"], interval=False)
        return run.per_example()["bleu"].to_numpy()

    return Race(
        work=f"Sentence BLEU as a reward, {len(pairs):,} sentences, {batch} a call",
        peer_name="sacrebleu",
        ours=lambda: np.concatenate(
            [rewards(slice(i, i + batch)) for i in range(0, len(pairs), batch)]
        ),
        peer=lambda: [sacrebleu.sentence_bleu(p, [r]).score for p, r in pairs],
    )


def _whole_command(folder: Path) -> Race:
    system, reference = next(folder.glob("*.hyp.Online-B.*")), next(folder.glob("*.ref.A.*"))

    def ours() -> list[float]:
        options = ["-r", reference, "-m", "bleu", "-m", "chrf", "--json"]
        scores = json.loads(command("textgauge", "score", "generation", system, *options))["scores"]
        return [scores["bleu"]["value"], scores["chrf"]["value"]]

    def peer() -> list[float]:
        options = ["-i", system, "-m", "bleu", "chrf", "--confidence", "--width", 10]
        return [score["score"] for score in json.loads(command("sacrebleu", reference, *options))]

    return Race(
        work="BLEU and chrF with intervals, one WMT file, whole command",
        peer_name="sacrebleu --confidence",
        ours=ours,
        peer=peer,
        goal=2,
    )


def _scorer(
    predictions: list[str], references: Sequence[object], metrics: list[str]
) -> Callable[[], list[float]]:
    def score() -> list[float]:
        run = tg.score("generation", prediction=predictions, reference=references, metrics=metrics)
        return [run[name].value for name in metrics]

    return score


def _mean_f1(scores: list[dict]) -> list[float]:
    return [np.mean([score[name].fmeasure for score in scores]) for name in ROUGES]


def _documents(segments: list[str]) -> list[str]:
    starts = range(0, len(segments), SEGMENTS_PER_DOCUMENT)
    return [" ".join(segments[start : start + SEGMENTS_PER_DOCUMENT]) for start in starts]
