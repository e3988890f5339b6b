"""Starting a study: which outputs are rated, and in which round."""

import hashlib
import random
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.formats.sheets import MOST_CELL_CHARACTERS
from textgauge.study import packets, rounds
from textgauge.study.cases import Cases
from textgauge.study.folder import FORMAT, Folder
from textgauge.study.protocol import FEWEST_TO_CALIBRATE, Options
from textgauge.study.records import Item, Key, Manifest, Protocol

MOST_OUTPUTS = 10_000
CALIBRATION_ROUNDS_KEPT = 4
"""Two are planned. The others are for raters who need to try again."""


def start(path: Path, cases: Cases, known: Sequence[Item], options: Options) -> list[Note]:
    """Make the folder and the first round's packets. Returns what the user should know."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError("it exists already", "Give the study a new folder.", file=path)
    if min(options.cases, cases.frame.height) * len(cases.outputs) > MOST_OUTPUTS:
        raise InputError(f"a packet holds at most {MOST_OUTPUTS:,} outputs", "Give fewer --cases.")
    protocol = options.protocol()
    main, spare = _draw(cases, options)
    calibration = min(protocol.calibration, len(spare) // 2)
    _check_enough(protocol, calibration, len(spare), known)
    show_reference = options.show_reference or not any(item.source for item in main)
    protocol = protocol.model_copy(
        update={"calibration": calibration, "show_reference": show_reference}
    )
    items = [*main, *spare, *(_disguised(item, main, protocol) for item in known)]
    _check_fits(items, protocol)
    # Drawn from the outputs, the codes are the same on every run, yet no rater can work them out.
    content = "".join(record.model_dump_json() for record in (protocol, *items))
    secret = hashlib.sha256(f"{options.seed}{content}".encode()).hexdigest()
    key = Key(secret=secret, systems=list(cases.outputs), items=items)
    folder = Folder(path, Manifest(format=FORMAT, protocol=protocol), key)
    rounds.open_round(folder, protocol.raters, calibrating=bool(calibration))
    folder.add([])
    folder.save(folder.manifest)
    return [
        *cases.notes,
        *_shortfalls(main, len(known), protocol, options),
        *_cautions(main, key.systems),
    ]


def _draw(cases: Cases, options: Options) -> tuple[list[Item], list[Item]]:
    """The main round's items, and others to calibrate on, which raters will talk about."""
    wanted = options.calibration * CALIBRATION_ROUNDS_KEPT
    height, chance = cases.frame.height, random.Random(options.seed)
    rows = chance.sample(range(height), min(height, options.cases + wanted))
    main = [item for row in sorted(rows[: options.cases]) for item in _items(cases, row, "main")]
    others = []
    for turn, row in enumerate(rows[options.cases :]):
        # The systems take turns, and no case comes again until every case has come once.
        items = _items(cases, row, "calibration")
        others.append(items[turn % len(items) :] + items[: turn % len(items)])
    spare = [item for layer in zip_longest(*others) for item in layer if item]
    return main, spare[:wanted]


def _items(cases: Cases, row: int, use: Literal["main", "calibration"]) -> list[Item]:
    case, source, references = cases.frame.row(row)
    writers: dict[str, list[str]] = {}
    for system, outputs in cases.outputs.items():
        writers.setdefault(outputs[row], []).append(system)
    return [
        Item(use=use, case=case, source=source, references=references, output=text, systems=systems)
        for text, systems in writers.items()
    ]


def _check_enough(protocol: Protocol, calibration: int, spare: int, known: Sequence[Item]) -> None:
    if protocol.calibration and calibration < FEWEST_TO_CALIBRATE:
        raise InputError(
            f"the main round leaves {spare} outputs to calibrate on, and the two rounds need "
            f"{2 * FEWEST_TO_CALIBRATE}",
            "Give more cases, or fewer with --cases; or --calibration 0 with --known FILE.",
        )
    if not calibration and not known:
        raise InputError(
            "without calibration there are no known answers to plant in the main round",
            "Give outputs that an expert has scored with --known FILE.",
        )


def _disguised(known: Item, main: Sequence[Item], protocol: Protocol) -> Item:
    """With the parts that the other items show, no more and no fewer."""
    for part, column in (("source", "input"), ("references", "reference")):
        if not any(getattr(item, part) for item in main):
            known = known.model_copy(update={part: getattr(main[0], part)})
        elif not getattr(known, part) and (part == "source" or protocol.show_reference):
            problem = f"a known answer has no {column}, so raters could tell it from the others"
            raise InputError(problem, f"Give each one its {column}, in a column of that name.")
    return known


def _check_fits(items: Sequence[Item], protocol: Protocol) -> None:
    if protocol.packet == "html":
        return
    for item in items:
        if max(map(len, packets.shown(item, protocol).values())) > MOST_CELL_CHARACTERS:
            problem = f"a text of the case {item.case!r} is too long for a cell of a workbook"
            raise InputError(problem, "Give --packet html.")


def _shortfalls(
    main: Sequence[Item], known: int, protocol: Protocol, options: Options
) -> Iterator[Note]:
    if (count := len({item.case for item in main})) < options.cases:
        yield Note(
            "there are only {count:,} cases, and all of them are rated",
            "只有 {count:,} 条样本，已全部纳入评分",
            count=count,
        )
    if protocol.calibration < options.calibration:
        yield Note(
            "the cases outside the main round fill calibration rounds of only {count}",
            "正式轮之外的样本只够每个校准轮 {count} 条",
            count=protocol.calibration,
        )
    if (count := known + 2 * protocol.calibration) < rounds.planted_among(len(main)):
        yield Note(
            "known answers for only {count:item are|items are} at hand, under 10 in 200",
            "只有 {count:,} 条已知答案可用，不足每 200 条 10 条",
            count=count,
        )
    if not any(item.source or item.references for item in main):
        yield Note(
            "raters see the outputs alone; give the systems' inputs with --source",
            "评分员只能看到输出；可用 --source 提供系统的输入",
        )


def _cautions(main: Sequence[Item], systems: Sequence[str]) -> Iterator[Note]:
    if count := sum(len(item.systems) > 1 for item in main):
        yield Note(
            "{count:text was|texts were} written alike by several systems, and will be rated once",
            "{count:,} 条文本由多个系统给出且完全相同，只评一次",
            count=count,
        )
    for system in systems:
        if count := sum(system in item.systems and not item.output for item in main):
            yield Note(
                "{count:output is|outputs are} missing or empty, and will be rated as such",
                "{count:,} 条输出缺失或为空，将按空文本评分",
                count=count,
            ).about(system)
        name = re.compile(rf"(?<![a-z0-9]){re.escape(system)}(?![a-z0-9])", re.IGNORECASE)
        naming = [
            item for item in main if name.search(item.output) and not name.search(item.source)
        ]
        if len(system) > 2 and naming and all(item.systems == [system] for item in naming):
            yield Note(
                "its own name stands in {count:output|outputs}, where raters will see it "
                "(first: case {case!r})",
                "{count:,} 条输出中含有系统名称，评分员会看到（首条：{case!r}）",
                count=len(naming),
                case=naming[0].case,
            ).about(system)
