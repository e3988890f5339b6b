"""What goes out to raters. It is made from the protocol, the codes and the texts alone."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from textgauge.formats.atomic import replacing
from textgauge.formats.sheets import write_table
from textgauge.study.folder import Folder
from textgauge.study.records import MAIN, Item, Protocol, Round
from textgauge.study.wording import words


def shown(item: Item, protocol: Protocol) -> dict[str, str]:
    """The texts that a rater sees of an item."""
    reference = "\n\n".join(item.references) if protocol.show_reference else ""
    output = item.output or words(protocol.language)["empty"]
    return {"source": item.source, "reference": reference, "output": output}


def write(folder: Folder, round_: Round, rater: str) -> list[Path]:
    protocol = folder.protocol
    rows = [
        {"code": code, **shown(folder.key.items[item], protocol)}
        for code, item in round_.packets[rater].items()
    ]
    kinds = ["html", "xlsx"] if protocol.packet == "both" else [protocol.packet]
    paths = [directory(folder, round_) / f"{round_.name}-{rater}.{kind}" for kind in kinds]
    for path in paths:
        if path.suffix == ".html":
            _write_page(path, rows, protocol, rater, round_.name)
        else:
            _write_workbook(path, rows, protocol)
    return paths


def directory(folder: Folder, round_: Round) -> Path:
    return folder.path / "packets" / round_.name


def write_discussion(folder: Folder, pair: Sequence[str], criteria: Sequence[str]) -> Path:
    """Where two raters differed in the open round, widest first. The systems stay hidden."""
    protocol, round_, said = folder.protocol, folder.round, words(folder.protocol.language)
    codes = [{item: code for code, item in round_.packets[rater].items()} for rater in pair]
    rows, gaps = [], []
    for item in round_.items:
        texts = {said[part]: text for part, text in shown(folder.key.items[item], protocol).items()}
        for criterion in (one for one in protocol.criteria if one.name in criteria):
            ours, theirs = (folder.scores[own[item], criterion.name] for own in codes)
            remarks = (folder.comments.get(own[item]) for own in codes)
            remarked = (f"{who}: {what}" for who, what in zip(pair, remarks, strict=True) if what)
            row = {said["criterion"]: criterion.title, f"[{pair[0]}]": ours, f"[{pair[1]}]": theirs}
            rows.append(texts | row | {said["comment"]: "\n".join(remarked)})
            gaps.append(abs(ours - theirs))
    gap = pl.Series(gaps)
    frame = (
        pl.DataFrame(rows)
        .sort(gap, descending=True, maintain_order=True)
        .head(int((gap > 0).sum()))
    )
    path = folder.path / "discuss" / f"{round_.name}-{pair[0]}+{pair[1]}.xlsx"
    _write_sheet(path, frame, [said["agreed"]], protocol, [])
    return path


def _write_workbook(path: Path, rows: Sequence[dict[str, str]], protocol: Protocol) -> None:
    said = words(protocol.language)
    frame = pl.DataFrame(rows).rename(lambda part: said[part])
    titles = [criterion.title for criterion in protocol.criteria]
    _write_sheet(path, frame, [*titles, said["comment"]], protocol, [said["alone"], said["fill"]])


def _write_sheet(
    path: Path, frame: pl.DataFrame, to_fill: Sequence[str], protocol: Protocol, lead: Sequence[str]
) -> None:
    said = words(protocol.language)
    blank = [texts.name for texts in frame.select(pl.col(pl.String)) if (texts == "").all()]
    guide = [*lead, *filter(None, [protocol.guide])]
    for criterion in protocol.criteria:
        heading = f"{criterion.title} ({protocol.low}-{protocol.high})  {criterion.question}"
        guide += ["", heading, *(f"    {n} = {text}" for n, text in criterion.anchors.items())]
    write_table(
        frame.drop(blank).with_columns(pl.lit(None, pl.String).alias(name) for name in to_fill),
        path,
        choices={name: protocol.scale for name in to_fill if name != said["comment"]},
        guide=guide,
        sheet=said["sheet"],
        guide_sheet=said["guide"],
    )


def _write_page(
    path: Path, rows: Sequence[dict[str, str]], protocol: Protocol, rater: str, round_name: str
) -> None:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader(__package__, "page"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    said = words(protocol.language)
    stage = (
        said["main"]
        if round_name == MAIN
        else f"{said['calibration']} {round_name.partition('-')[2]}"
    )
    packet = {
        "items": rows,
        "criteria": protocol.names,
        "scale": list(protocol.scale),
        "file": f"{path.stem}.json",
        "words": said,
    }
    page = environment.get_template("page.html").render(
        protocol=protocol, words=said, rater=rater, stage=stage, packet=packet
    )
    with replacing(path) as stream:
        stream.write(page.encode())
