from typing import Annotated

from typer import Argument

from textgauge.cli import options
from textgauge.cli.output import print_json
from textgauge.core.errors import InputError, suggest
from textgauge.core.tasks import SCORED_TASKS, Task


def command(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="A metric, or a task.")] = None,
    as_json: options.Json = False,
) -> None:
    """What each metric measures, when it misleads, and its options."""
    from textgauge.core.spelling import Spelling
    from textgauge.metrics.catalog import definitions
    from textgauge.report.terminal import layout, manual

    tasks: tuple[Task, ...] = (*SCORED_TASKS, "agree")
    everything = {str(task): definitions(task) for task in tasks}
    wanted = Spelling.parse(name).name.lower() if name else None
    is_metric = any(wanted == known.lower() for found in everything.values() for known in found)
    chosen = {
        task: {known: d for known, d in found.items() if not is_metric or known.lower() == wanted}
        for task, found in everything.items()
        if is_metric or wanted in {None, task}
    }
    chosen = {task: found for task, found in chosen.items() if found}
    if not chosen:
        names = {known for found in everything.values() for known in found}
        raise InputError(f"there is no metric {name!r}", suggest(str(name), sorted(names)))
    if as_json:
        print_json(
            {task: {k: d.to_dict() for k, d in found.items()} for task, found in chosen.items()}
        )
    elif is_metric:
        entries = [manual.entry(task, d) for task, found in chosen.items() for d in found.values()]
        layout.show([piece for entry in entries for piece in entry])
    else:
        layout.show(manual.index(chosen))
