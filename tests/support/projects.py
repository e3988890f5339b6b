"""Small projects whose right answers can be worked out by hand."""

from pathlib import Path

EVALUATION = """
[evaluation.topics]
task = "classification"
candidate = "new.csv"
"""
WITH_BASELINE = EVALUATION + 'baseline = "old.csv"\n'


def table(*groups, header="reference,prediction"):
    """A CSV file from (line, times) pairs."""
    return f"{header}\n" + "".join(f"{line}\n" * times for line, times in groups)


def mostly_right(wrong, size=100):
    """Half a and half b, with `wrong` of the b taken for a."""
    return table(("a,a", size // 2), ("b,b", size // 2 - wrong), ("b,a", wrong))


def target(bounds, metric="accuracy", evaluation="topics"):
    return f'\n[[target]]\nevaluation = "{evaluation}"\nmetric = "{metric}"\n{bounds}\n'


def write(folder, project, **tables):
    """The project file's path, after writing it with a CSV file for each of `tables`."""
    for name, content in tables.items():
        Path(folder, f"{name}.csv").write_text(content, "utf-8")
    path = Path(folder, "textgauge.toml")
    path.write_text(project, "utf-8")
    return path
