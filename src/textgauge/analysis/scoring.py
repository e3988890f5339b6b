"""From block totals to a result."""

from collections.abc import Iterator, Mapping

from textgauge.analysis.summary import Part, Summary
from textgauge.core.notes import Note
from textgauge.core.results import Confusion, LabelScores, Result, Score, Slice
from textgauge.core.tally import Tally
from textgauge.inference.intervals import estimate
from textgauge.inference.settings import Inference


def conclude(summary: Summary, inference: Inference) -> Result:
    overall = summary.overall
    notes = notes_on(summary)
    return Result(
        task=summary.plan.task,
        n=overall.n,
        units=overall.units,
        unit=summary.plan.unit,
        confidence=inference.confidence,
        scores=score_part(overall, inference),
        labels=_label_scores(overall, inference),
        confusion=_confusions(summary.confusion) if summary.confusion else (),
        slices={
            field: {
                value: Slice(part.n, part.units, score_part(part, inference))
                for value, part in parts.items()
            }
            for field, parts in summary.slices.items()
        },
        inputs=summary.inputs,
        notes=notes,
    )


def score_part(part: Part, inference: Inference) -> dict[str, Score]:
    return {
        name: estimate(metric, part[metric], inference, part.plan.signatures[name])[0]
        for name, metric in part.plan.metrics.items()
    }


def notes_on(summary: Summary) -> tuple[Note, ...]:
    """What reading, counting and the metrics have to say. A metric may refuse here."""

    def every_note() -> Iterator[Note]:
        yield from summary.notes
        for statistic, blocks in summary.overall.blocks.items():
            yield from statistic.notes(blocks.tally.total)
        for metric in summary.plan.metrics.values():
            yield from metric.check(summary.overall[metric].tally.total)

    return tuple({str(note): note for note in every_note()}.values())


def _label_scores(part: Part, inference: Inference) -> Mapping[str, LabelScores]:
    breakdown = part.plan.breakdown
    if breakdown is None:
        return {}
    support = breakdown.support(part[next(iter(breakdown.columns.values()))].tally.total)
    if not support:
        return {}
    columns = {name: estimate(m, part[m], inference) for name, m in breakdown.columns.items()}
    return {
        label: LabelScores(int(count), {name: scores[row] for name, scores in columns.items()})
        for row, (label, count) in enumerate(support.items())
    }


def _confusions(tally: Tally) -> tuple[Confusion, ...]:
    cells = zip(tally.keys.rows(), tally.total["pairs"][0].tolist(), strict=True)
    return tuple(Confusion(gold, said, round(count)) for (gold, said), count in cells if count)
