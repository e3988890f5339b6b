"""The gate as JUnit XML, which CI services display."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from textgauge.project.gate import Judgement
from textgauge.report import sentences
from textgauge.report.terminal.layout import printable


def junit(judgement: Judgement) -> bytes:
    """A test case for each target. Amber is a failure too, as a skipped test looks passed."""
    total = len(judgement.checks)
    counts = {"tests": str(total), "failures": str(total - judgement.count("green")), "errors": "0"}
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name="textgauge")
    for row in sentences.rows(judgement, "en"):
        # XML cannot hold control characters, even escaped.
        name = printable(" ".join([row.metric, *row.target]))
        case = SubElement(suite, "testcase", classname=printable(row.evaluation), name=name)
        if row.light != "green":
            failure = SubElement(
                case, "failure", type=str(row.light), message=printable(row.sentence)
            )
            failure.text = f"{row.current} {row.interval}".strip()
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document
