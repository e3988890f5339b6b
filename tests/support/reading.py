"""Short ways to write a file and to load it."""

import json
from dataclasses import fields
from pathlib import Path

from textgauge.formats.load import load
from textgauge.formats.request import Reading, Request

_READING = {field.name for field in fields(Reading)}


def write(name, content):
    """A file in the working folder. A list becomes JSON lines, or JSON if the name says so."""
    if isinstance(content, list | dict):
        records = [content] if name.endswith(".json") else content
        content = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def request(task, prediction, *references, **options):
    reading = Reading(**{name: options.pop(name) for name in _READING & set(options)})
    return Request(
        task=task, prediction=prediction, references=references, reading=reading, **options
    )


def read(task, prediction, *references, **options):
    return load(request(task, prediction, *references, **options))


def pairs(examples):
    return examples.frame.select("reference", "prediction").rows()


def said(examples):
    return " ".join(map(str, examples.notes))
