"""Is your text model good, and is the new one better?

>>> import textgauge as tg
>>> run = tg.score("classification", prediction=["a", "b"], reference=["a", "a"])
>>> run["accuracy"].value
0.5
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from textgauge.api.accumulator import Accumulator as Accumulator
    from textgauge.api.agree import agree as agree
    from textgauge.api.annotation import boundary_cases as boundary_cases
    from textgauge.api.annotation import check_guideline as check_guideline
    from textgauge.api.annotation import disagreements as disagreements
    from textgauge.api.annotation import double_sample as double_sample
    from textgauge.api.annotation import merge_rulings as merge_rulings
    from textgauge.api.annotation import preannotate as preannotate
    from textgauge.api.annotation import spot_check as spot_check
    from textgauge.api.annotation import spot_check_estimate as spot_check_estimate
    from textgauge.api.compare import Comparison as Comparison
    from textgauge.api.compare import compare as compare
    from textgauge.api.gate import gate as gate
    from textgauge.api.init import init as init
    from textgauge.api.monitor import monitor_status as monitor_status
    from textgauge.api.monitor import replay as replay
    from textgauge.api.monitor import watch as watch
    from textgauge.api.report import build_report as build_report
    from textgauge.api.run import Run as Run
    from textgauge.api.score import metric as metric
    from textgauge.api.score import score as score
    from textgauge.api.study import Study as Study
    from textgauge.api.testset import TestSet as TestSet
    from textgauge.api.trainer import compute_metrics as compute_metrics
    from textgauge.core.errors import InputError as InputError
    from textgauge.core.errors import TextgaugeError as TextgaugeError
    from textgauge.core.examples import Examples as Examples
    from textgauge.core.metric import CountingMetric as CountingMetric
    from textgauge.core.results import Score as Score
    from textgauge.core.scale import Scale as Scale
    from textgauge.core.tally import Entries as Entries
    from textgauge.core.tally import Tally as Tally
    from textgauge.core.tally import Totals as Totals
    from textgauge.metrics.custom import mean_of as mean_of
    from textgauge.monitor.logger import EventLog as EventLog
    from textgauge.monitor.logger import ShadowMiddleware as ShadowMiddleware

# Each name is imported on first use, so that importing the package costs nothing.
_HOMES = {
    "Accumulator": "api.accumulator",
    "agree": "api.agree",
    "boundary_cases": "api.annotation",
    "check_guideline": "api.annotation",
    "disagreements": "api.annotation",
    "double_sample": "api.annotation",
    "merge_rulings": "api.annotation",
    "preannotate": "api.annotation",
    "spot_check": "api.annotation",
    "spot_check_estimate": "api.annotation",
    "Comparison": "api.compare",
    "compare": "api.compare",
    "init": "api.init",
    "compute_metrics": "api.trainer",
    "gate": "api.gate",
    "build_report": "api.report",
    "monitor_status": "api.monitor",
    "replay": "api.monitor",
    "watch": "api.monitor",
    "Run": "api.run",
    "metric": "api.score",
    "score": "api.score",
    "Study": "api.study",
    "TestSet": "api.testset",
    "InputError": "core.errors",
    "TextgaugeError": "core.errors",
    "Examples": "core.examples",
    "CountingMetric": "core.metric",
    "Score": "core.results",
    "Scale": "core.scale",
    "Entries": "core.tally",
    "Tally": "core.tally",
    "Totals": "core.tally",
    "mean_of": "metrics.custom",
    "EventLog": "monitor.logger",
    "ShadowMiddleware": "monitor.logger",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return sorted(_HOMES)
