"""A Kafka address, and the clients' settings, which may hold secrets."""

import os
import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

from textgauge.core.errors import InputError, MissingExtraError

_SCHEME = "kafka://"
_PREFIX = "TEXTGAUGE_KAFKA_"


class Address(NamedTuple):
    servers: str
    topics: list[str]

    def client_settings(self) -> dict[str, str]:
        """``TEXTGAUGE_KAFKA_SASL_PASSWORD`` sets ``sasl.password``, and so on for any setting."""
        given = {
            name.removeprefix(_PREFIX).lower().replace("_", "."): value
            for name, value in os.environ.items()
            if name.startswith(_PREFIX)
        }
        return {"bootstrap.servers": self.servers, "enable.metrics.push": "false", **given}


def address_in(place: object) -> Address | None:
    """Read ``kafka://host:9092,other:9092/topic,other``. Anything else is a file."""
    if not (isinstance(place, str) and place.startswith(_SCHEME)):
        return None
    if (found := re.fullmatch(r"([^/@\s]+)/([\w.-]+(?:,[\w.-]+)*)", place[len(_SCHEME) :])) is None:
        raise InputError(
            "this is not a Kafka address",
            f"Write kafka://HOST:PORT/TOPIC, and give credentials as {_PREFIX}SASL_USERNAME and "
            "the like.",
        )
    return Address(found[1], found[2].split(","))


def import_client() -> ModuleType:
    try:
        import confluent_kafka
    except ImportError:
        raise MissingExtraError("Kafka", "kafka") from None
    module: ModuleType = confluent_kafka
    return module


def connect(kind: str, settings: Mapping[str, object]) -> Any:
    """A ``Producer`` or a ``Consumer``."""
    kafka = import_client()
    try:
        return getattr(kafka, kind)(dict(settings))
    except kafka.KafkaException as error:
        problem = f"Kafka's client refuses its settings: {error.args[0].str()}"
        raise InputError(problem, f"Check the {_PREFIX} variables.") from None
