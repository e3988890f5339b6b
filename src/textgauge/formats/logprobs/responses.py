"""Log-probabilities as model servers return them: OpenAI's layouts and vLLM's."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from textgauge.core.errors import InputError

KEYS = ("prompt_logprobs", "choices", "response", "outputs", "output")
"""A response keeps its log-probabilities under one of these."""


class Scored(NamedTuple):
    logprobs: list[float | None]
    text: str | None = None
    """What the tokens spell, where the response says."""


def from_response(record: Mapping[str, Any]) -> Scored | None:
    """The prompt's log-probabilities if they are there, or else the answer's."""
    if isinstance(response := record.get("response"), Mapping):
        return from_response(response.get("body") or response)
    if isinstance(items := record.get("output"), list):
        parts = [part for item in items for part in item.get("content") or ()]
        entries = [entry for part in parts for entry in part.get("logprobs") or ()]
        return from_cell(entries) if entries else None
    answers = record.get("choices") or record.get("outputs") or [{}]
    for holder in (record, answers[0]):
        if holder.get("prompt_logprobs"):
            ids = holder.get("prompt_token_ids") or record.get("prompt_token_ids")
            prompt = record.get("prompt")
            logprobs = from_cell(holder["prompt_logprobs"], ids).logprobs
            return Scored(logprobs, prompt if isinstance(prompt, str) else None)
    if len(answers) > 1:
        raise InputError(f"the response has {len(answers)} answers", "Give each a line of its own.")
    if answers[0].get("logprobs") is None:
        return None
    found = from_cell(answers[0]["logprobs"], answers[0].get("token_ids"))
    return Scored(found.logprobs, answers[0].get("text") or found.text)


def from_cell(cell: Any, ids: Sequence[int] | None = None) -> Scored:
    """A list with an entry per token, bare or in OpenAI's ``logprobs`` object."""
    if is_served := isinstance(cell, Mapping):
        cell = cell["token_logprobs"] if "token_logprobs" in cell else cell["content"] or ()
    if ids is not None and len(ids) != len(cell):
        problem = f"there are {len(ids):,} token ids for {len(cell):,} log-probabilities"
        raise InputError(problem, "Save one of each for every token.")
    logprobs = [_logprob(entry, ids[at] if ids else None) for at, entry in enumerate(cell)]
    # A server's tokens are text. Others may be a vocabulary's spellings, such as Ġthe.
    return Scored(logprobs, _spelled(cell, "token" if is_served else "bytes"))


def _logprob(entry: Any, token: int | None) -> float | None:
    if entry is None:
        return None
    if not isinstance(entry, Mapping):
        try:
            return float(entry)
        except ValueError:
            problem = f"{entry[:40]!r} is not a log-probability"
            raise InputError(problem, "Give a number for each token.") from None
    if "logprob" in entry:
        return _logprob(entry["logprob"], None)
    # vLLM lists the likeliest tokens beside the one that stood there.
    entries = {str(key): value for key, value in entry.items() if value is not None}
    if token is None and len(entries) != 1:
        raise InputError(
            f"a position has {len(entries)} tokens, and no ids say which is the text's",
            "Save prompt_token_ids too, or ask the server for prompt_logprobs=0.",
        )
    key = next(iter(entries)) if token is None else str(token)
    if key not in entries:
        problem = f"token {token} has no log-probability at its position"
        raise InputError(problem, "Check that the ids belong to this text.")
    return _logprob(entries[key], None)


def _spelled(entries: Sequence[Any], needed: str) -> str | None:
    if not all(isinstance(entry, Mapping) and needed in entry for entry in entries):
        return None
    # A token may be part of a character, which only its bytes can show.
    pieces = (bytes(entry.get("bytes") or str(entry["token"]).encode()) for entry in entries)
    text = b"".join(pieces).decode(errors="replace")
    # vLLM can be told to write ids in the tokens' place.
    return None if text.startswith("token_id:") else text
