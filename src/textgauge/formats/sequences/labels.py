"""The two sides' labels, spelled alike."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from textgauge.core.errors import InputError, listing
from textgauge.formats.labels.mistakes import case_problem
from textgauge.formats.labels.spelling import case_twins
from textgauge.formats.request import Reading
from textgauge.formats.sequences import tags
from textgauge.formats.sequences.entities import Entity
from textgauge.formats.sequences.marks import Marks
from textgauge.text.tags import parse_tag


def reconcile(task: str, sides: Mapping[str, Marks], reading: Reading) -> dict[str, Marks]:
    """The sides with tidy tags, and the prediction's labels in the reference's letter case."""
    tidied: dict[str, Marks] = {}
    labels: dict[str, dict[str, str]] = {}
    for role, marks in sides.items():
        if marks.entities is None:
            tidied[role], found = tags.tidy(marks, task, reading.labels)
            labels[role] = {tag: parse_tag(tag).label if task == "ner" else tag for tag in found}
        else:
            rows = marks.entities
            known = set(labels.get("reference", {}).values())
            if any(one.mention in known for row in rows for one in row or ()):
                rows = [row and _label_first(row, known) for row in rows]
            tidied[role] = replace(marks, entities=rows)
            labels[role] = {entity.label: entity.label for row in rows for entity in row or ()}
    if len(sides) > 1:
        known = set(labels["reference"].values())
        tidied["prediction"] = _in_same_case(
            tidied["prediction"], labels["prediction"], known, reading.ignore_case
        )
    return tidied


def _label_first(entities: Sequence[Entity], known: Collection[str]) -> list[Entity]:
    """``{"Oslo": "LOC"}`` and ``["LOC", "Oslo"]`` are the other way round, as the labels show."""
    return [
        Entity(None, None, one.mention or "", one.label)
        if one.start is None and one.mention in known and one.label not in known
        else one
        for one in entities
    ]


def _in_same_case(
    marks: Marks, labels: Mapping[str, str], known: set[str], ignore_case: bool
) -> Marks:
    """`labels` gives the label of each tag, or of each label, that the prediction uses."""
    predicted = set(labels.values())
    twins = case_twins(predicted, known)
    if twins and not ignore_case:
        raise InputError(*case_problem(*min(twins.items())), file=marks.file)
    # With one label on a side, no overlap is as likely to be a wrong answer.
    raw = "LABEL_" if marks.entities is None else ("LABEL_", "B-")
    is_unnamed = any(label.startswith(raw) for label in predicted)
    is_varied = min(len(predicted), len(known)) > 1
    if not twins and predicted.isdisjoint(known) and (is_varied or (known and is_unnamed)):
        raise InputError(
            f"the predictions ({listing(map(repr, sorted(predicted)))}) and the reference "
            f"({listing(map(repr, sorted(known)))}) have no label in common",
            "Check the columns, and give each label the same name on both sides.",
            file=marks.file,
        )
    if not twins:
        return marks
    if marks.entities is None:
        spelling = {
            tag: twins[label].join(tag.rsplit(label, 1))
            for tag, label in labels.items()
            if label in twins
        }
        return tags.respelled(marks, spelling)
    rows = [
        row and [one._replace(label=twins.get(one.label, one.label)) for one in row]
        for row in marks.entities
    ]
    return replace(marks, entities=rows)
