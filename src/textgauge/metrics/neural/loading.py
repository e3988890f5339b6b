"""From a hub name, a folder or a loaded object to a network that is fit for its purpose."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers

from textgauge.core.errors import InputError, listing
from textgauge.core.progress import announce
from textgauge.metrics.neural.checkpoint import Checkpoint, Purpose
from textgauge.metrics.neural.names import full_name
from textgauge.metrics.neural.network import Network, quiet

_CLASSES = {
    "encoder": "AutoModel",
    "causal": "AutoModelForCausalLM",
    "masked": "AutoModelForMaskedLM",
}


class _Place(NamedTuple):
    name: str
    revision: str | None = None
    saved: int | None = None
    """For a folder: when it last changed, so that a model saved again is loaded again."""


def load(checkpoint: Checkpoint) -> Network:
    if isinstance(checkpoint.model, str | PathLike):
        return _load_saved(checkpoint, _locate(checkpoint.model))
    model = checkpoint.model
    if not isinstance(getattr(model, "config", None), transformers.PreTrainedConfig):
        raise InputError(
            f"model cannot be a {type(model).__name__}",
            "Give a hub name, a folder or a Transformers model.",
        )
    name = model.config.name_or_path or type(model).__name__
    _check_purpose(name, model.config, checkpoint.purpose)
    network = _network(name, model, model.config.name_or_path, checkpoint)
    device = checkpoint.device and _device(checkpoint.device)
    if checkpoint.precision not in {None, network.precision} or (
        device and device.type != network.device.type
    ):
        raise InputError(
            f"a loaded model runs as it is, here in {network.precision} on {network.device}",
            "Convert it with model.to(...), and leave out precision= and device=.",
        )
    return network


@lru_cache(maxsize=1)
def _load_saved(checkpoint: Checkpoint, place: _Place) -> Network:
    device = _device(checkpoint.device)
    config = _fetch(transformers.AutoConfig.from_pretrained, place, checkpoint.trust_remote_code)
    _check_purpose(place.name, config, checkpoint.purpose)
    model, report = _fetch(
        getattr(transformers, _CLASSES[checkpoint.purpose]).from_pretrained,
        place,
        checkpoint.trust_remote_code,
        dtype=getattr(torch, checkpoint.precision or "float32"),
        output_loading_info=True,
    )
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise InputError(
            f"{place.name} has no weights for {listing(missing, 2)}, so scores would be random",
            "Use a checkpoint that was saved with its language-model head.",
        )
    with _explained(f"{place.name} cannot be put on {device}"):
        model.to(device)
    return _network(place.name, model, checkpoint.model, checkpoint)


def _network(name: str, model: Any, home: str | PathLike[str], checkpoint: Checkpoint) -> Network:
    tokenizer = home if checkpoint.tokenizer is None else checkpoint.tokenizer
    if tokenizer == "":
        raise InputError(f"this {name} does not name its tokenizer", "Pass tokenizer= too.")
    if isinstance(tokenizer, str | PathLike):
        tokenizer = _load_tokenizer(_locate(tokenizer), checkpoint.trust_remote_code)
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        raise InputError(f"tokenizer cannot be a {type(tokenizer).__name__}", "Give its name.")
    size, rows = tokenizer.vocab_size, model.get_input_embeddings().num_embeddings
    if size > rows:
        raise InputError(
            f"{name} knows {rows:,} tokens, but its tokenizer has {size:,}",
            "Save the model's own tokenizer beside it, or set tokenizer=.",
        )
    if checkpoint.purpose != "encoder" and model.get_output_embeddings() is None:
        raise InputError(
            f"this {type(model).__name__} has no language-model head",
            f"Load it with {_CLASSES[checkpoint.purpose]}.",
        )
    return Network(name, model, tokenizer)


@lru_cache(maxsize=4)
def _load_tokenizer(place: _Place, trusted: bool) -> Any:
    return _fetch(_read_tokenizer, place, trusted)


def _read_tokenizer(name: str, **options: Any) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    # Where it finds no files, Transformers makes a tokenizer of its special tokens and a few more.
    if tokenizer.vocab_size <= len(tokenizer.all_special_ids) + 2:
        raise FileNotFoundError("its tokenizer's files are missing")
    return tokenizer


def _locate(model: str | PathLike[str]) -> _Place:
    path = Path(model).expanduser()
    if str(model) and path.is_dir():
        saved = max(file.lstat().st_mtime_ns for file in [path, *path.iterdir()])
        return _Place(str(path), saved=saved)
    name, _, revision = str(model).partition("@")
    if path.exists() or path.is_absolute() or name.startswith(".") or name.count("/") > 1:
        raise InputError(
            f"there is no model folder {str(model)!r}", "Name the folder that holds config.json."
        )
    return _Place(full_name(name), revision or None)


def _fetch(read: Callable[..., Any], place: _Place, trusted: bool, **options: Any) -> Any:
    """What is on this machine already is used with no call to the hub."""
    options |= {"revision": place.revision, "trust_remote_code": trusted}
    with quiet(), _explained(f"{place.name} cannot be loaded"):
        if place.saved is None:
            # A file that is not here yet fails in many ways. Any other fault comes again below.
            with suppress(Exception):
                return read(place.name, local_files_only=True, **options)
            _announce_download(place.name)
        return read(place.name, **options)


@lru_cache
def _announce_download(name: str) -> None:
    announce(f"downloading {name} from the Hugging Face hub, once")


@contextmanager
def _explained(problem: str) -> Iterator[None]:
    try:
        yield
    # Transformers, the hub, safetensors and torch each raise kinds of their own.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        remedy = "Check the name and the connection, or give a folder that holds the model."
        if "trust_remote_code" in str(error):
            cause = "it needs to run Python code of its own"
            remedy = "If you trust that code, set trust_remote_code=true."
        raise InputError(f"{problem}: {cause}", remedy) from error


def _device(name: str | None) -> Any:
    if name is None:
        gpu = "mps" if torch.backends.mps.is_available() else "cpu"
        return torch.device("cuda" if torch.cuda.is_available() else gpu)
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f"there is no device {name!r} here", "Leave out device= to use the fastest there is."
        ) from None


def _check_purpose(name: str, config: Any, purpose: Purpose) -> None:
    if purpose == "encoder":
        return
    if config.is_encoder_decoder:
        raise InputError(
            f"{name} is an encoder-decoder model, which gives a text no probability by itself",
            "Save its log-probabilities or logits, and score those without model=.",
        )
    masked = not getattr(config, "is_decoder", False) and (
        type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        or any(kind.endswith("ForMaskedLM") for kind in config.architectures or ())
    )
    if masked and purpose == "causal":
        raise InputError(
            f"{name} is a masked language model, which does not predict the next token",
            "Use pseudo_perplexity.",
        )
    if not masked and purpose == "masked":
        raise InputError(f"{name} is not a masked language model", "Use perplexity.")
