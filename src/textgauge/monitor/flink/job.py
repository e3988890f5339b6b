"""The job's graph: its source, its watermarks and its checkpoints."""

import os
import sys
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError  # type: ignore[import-not-found]
from pyflink.common import Configuration, Duration, Encoder, SimpleStringSchema, WatermarkStrategy
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import (
    FileSink,
    FileSource,
    RollingPolicy,
    StreamFormat,
)
from pyflink.datastream.connectors.kafka import KafkaOffsetsInitializer, KafkaSource

from textgauge.core.errors import InputError, TextgaugeError
from textgauge.monitor import kafka
from textgauge.monitor.channels import Channel
from textgauge.monitor.events import id_in
from textgauge.monitor.flink.steps import TEXT, BoardStep, CourierStep, IntakeStep
from textgauge.monitor.settings import Settings

SHARDS = 16
"""The most intakes that can run at once. A checkpoint holds good only for the same number."""

_IDLE_PARTITION_SECONDS = 60
_CHECKPOINT_MILLISECONDS = 30_000
_LOOPBACK = (
    "rest.address",
    "rest.bind-address",
    "jobmanager.bind-host",
    "taskmanager.host",
    "taskmanager.bind-host",
)


def run_job(
    settings: Settings,
    channels: Callable[[], Sequence[Channel]],
    source: str,
    output: str,
    *,
    once: bool,
    parallelism: int | None,
    jars: Sequence[Path],
) -> None:
    """`channels` is called where they are used, so that no secret travels with the job."""
    names = [channel.name for channel in channels()]
    address = kafka.address_in(source)
    for file in [*map(str, jars), source]:
        if "://" not in file and not Path(file).exists():
            raise InputError("there is no such file", "Check the path.", file=file)
    environment = _environment(parallelism, jars, output)
    lines = _topics(environment, address, settings, once) if address else _file(environment, source)
    news = (
        lines.key_by(lambda line: str(zlib.crc32(id_in(line.encode()).encode()) % SHARDS), TEXT)
        .process(IntakeStep(settings), TEXT)
        .uid("intake")
        .key_by(lambda _: "board", TEXT)
        .process(BoardStep(settings, channels), TEXT)
        .uid("board")
        .set_parallelism(1)
    )

    def addressed_to(name: str) -> Any:
        def bodies(letter: str) -> list[str]:
            channel, _, body = letter.partition(" ")
            return [body] if channel == name else []

        return news.flat_map(bodies, TEXT).set_parallelism(1)

    results = addressed_to("output")
    for name in names:
        courier = addressed_to(name).key_by(lambda _: "courier", TEXT)
        refusals = courier.process(CourierStep(channels, name), TEXT).uid(name).set_parallelism(1)
        results = results.union(refusals)
    files = FileSink.for_row_format(output, Encoder.simple_string_encoder())
    files = files.with_rolling_policy(RollingPolicy.on_checkpoint_rolling_policy())
    results.sink_to(files.build()).uid("output").set_parallelism(1)
    try:
        environment.execute(f"textgauge monitor {settings.task}")
    except Py4JJavaError as error:
        causes = [line for line in str(error).splitlines() if line.startswith("Caused by: ")]
        raise TextgaugeError("\n".join(["the Flink job failed", *causes])) from None


def _environment(parallelism: int | None, jars: Sequence[Path], output: str) -> Any:
    # In process mode, Flink's workers listen on every interface whatever it is told.
    options = {"python.execution-mode": "thread"}
    if "PYFLINK_GATEWAY_PORT" not in os.environ:
        options |= _on_this_machine(Path(output, "checkpoints").resolve())
    configuration = Configuration()
    for name, value in options.items():
        configuration.set_string(name, value)
    environment = StreamExecutionEnvironment.get_execution_environment(configuration)
    environment.enable_checkpointing(_CHECKPOINT_MILLISECONDS)
    if parallelism:
        environment.set_parallelism(parallelism)
    if jars:
        environment.add_jars(*(jar.resolve().as_uri() for jar in jars))
    return environment


def _on_this_machine(checkpoints: Path) -> dict[str, str]:
    """Without ``flink run``, a cluster starts within the process, and goes on from its last run."""
    os.environ["_python_worker_execution_mode"] = "process"  # noqa: SIM112
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    saved = sorted(checkpoints.glob("*/chk-*/_metadata"), key=lambda file: file.stat().st_mtime)
    return {
        **dict.fromkeys(_LOOPBACK, "127.0.0.1"),
        **({"execution.state-recovery.path": saved[-1].parent.as_uri()} if saved else {}),
        "execution.state-recovery.claim-mode": "CLAIM",
        "execution.checkpointing.dir": checkpoints.as_uri(),
        "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
        "python.executable": sys.executable,
        "restart-strategy.type": "none",
    }


def _topics(environment: Any, address: kafka.Address, settings: Settings, once: bool) -> Any:
    try:
        builder = KafkaSource.builder()
    except TypeError:
        remedy = "Give Apache's flink-sql-connector-kafka with --jar."
        raise InputError("Flink has no connector for Kafka", remedy) from None
    builder.set_topics(*address.topics).set_properties(address.client_settings())
    builder.set_value_only_deserializer(SimpleStringSchema())
    builder.set_starting_offsets(KafkaOffsetsInitializer.earliest())
    if once:
        builder.set_bounded(KafkaOffsetsInitializer.latest())
    # On the source, each partition has its own. Any later, a backlog would look late.
    watermarks = WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_seconds(settings.grace))
    watermarks = watermarks.with_idleness(Duration.of_seconds(_IDLE_PARTITION_SECONDS))
    return environment.from_source(builder.build(), watermarks, "events", TEXT).uid("events")


def _file(environment: Any, path: str) -> Any:
    """Lines have no timestamps that Flink can see, so every window closes when the file ends."""
    source = FileSource.for_record_stream_format(StreamFormat.text_line_format(), path).build()
    return environment.from_source(source, WatermarkStrategy.no_watermarks(), "events", TEXT)
