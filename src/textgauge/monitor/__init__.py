"""Shadow-mode monitoring: from a stream of events to windows, alerts and dashboards.

    lines -> events -> clock -> join -> scoring -> panes -> board -> windows and notices

`engine` runs these steps in one process on SQLite, and `flink` runs them on a cluster.
"""

VALUE_OPTIONS = ("ignore_case", "keep_reasoning", "threshold", "positive_label", "label_separator")
"""The fields of `Reading` that apply to the values of events."""
