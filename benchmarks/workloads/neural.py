"""BERTScore and perplexity. Models are loaded before the clock starts, on both sides."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import bert_score
import corpora
import numpy as np
import torch
import transformers
from harness import Race

import textgauge as tg
from textgauge.metrics.neural import embeddings

ENCODER, LAYER = "FacebookAI/roberta-base", 10
MASKED = "distilbert/distilbert-base-uncased"
CAUSAL = "distilbert/distilgpt2"
BATCH = 16
IGNORED = -100


def races(data: Path, scratch: Path) -> Iterator[Race]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = data / "mt/wmt22/zh-en"
    outputs = corpora.lines(folder / "generaltest2022.zh-en.hyp.Online-B.en")
    references = corpora.lines(folder / "generaltest2022.zh-en.ref.A.en")
    pairs = _spread(outputs, 300), _spread(references, 300)
    yield _bertscore(*pairs, "float32", goal=1.5)
    # On a processor, bert-score is faster in small batches than in its usual ones: it pads less.
    yield _bertscore(*pairs, "float32", batch=8)
    # Without native bfloat16, a processor imitates it at several times the cost of float32.
    if torch.cpu.get_capabilities().get("avx512_bf16"):
        yield _bertscore(*pairs, "bfloat16", goal=4)
    yield _perplexity("pseudo_perplexity", MASKED, _spread(references, 25), _masked_loop, goal=2)
    yield _perplexity("perplexity", CAUSAL, _spread(references, 200), _padded_loop, goal=1.5)


def _spread(lines: list[str], count: int) -> list[str]:
    """Lines from all through a file, whose domains differ in length."""
    return lines[:: len(lines) // count][:count]


def _each(task: str, metric: str, **inputs: list[str]) -> np.ndarray:
    return tg.score(task, metrics=[metric], **inputs).per_example()[metric].to_numpy()


def bertscores(predictions: list[str], references: list[str], **options: object) -> np.ndarray:
    """With no vectors left from an earlier round."""
    embeddings.cache.clear()
    metric = str(tg.metric("bertscore", **options))
    return _each("generation", metric, prediction=predictions, reference=references)


@cache
def _scorer() -> bert_score.BERTScorer:
    return bert_score.BERTScorer(model_type=ENCODER, num_layers=LAYER)


def _bertscore(
    predictions: list[str],
    references: list[str],
    precision: str,
    goal: float | None = None,
    batch: int = 64,
) -> Race:
    return Race(
        work=f"BERTScore, {len(predictions)} WMT pairs, roberta-base, {precision}",
        peer_name=f"bert-score, batches of {batch}",
        ours=partial(bertscores, predictions, references, model=ENCODER, precision=precision),
        peer=lambda: _scorer().score(predictions, references, batch_size=batch)[2].numpy(),
        goal=goal,
        tolerance=1e-4 if precision == "float32" else 1e-2,
    )


def _perplexity(
    name: str, model: str, texts: list[str], loop: Callable[[list[str]], list[float]], goal: float
) -> Race:
    return Race(
        work=f"{name}, {len(texts)} WMT segments, {Path(model).name}",
        peer_name=f"Transformers loop, batches of {BATCH}",
        ours=lambda: np.log(_each("perplexity", f"{name}(model={model})", prediction=texts)),
        peer=lambda: loop(texts),
        goal=goal,
        tolerance=1e-4,
        remark=lambda: "the difference is in a text's nats per token",
    )


@cache
def _loaded(kind: type, name: str) -> tuple:
    return kind.from_pretrained(name), transformers.AutoTokenizer.from_pretrained(name)


@torch.inference_mode()
def _masked_loop(texts: list[str]) -> list[float]:
    """A copy of the text for each of its tokens, so there is no padding."""
    model, tokenizer = _loaded(transformers.AutoModelForMaskedLM, MASKED)
    means = []
    for text in texts:
        ids, losses = torch.tensor(tokenizer(text)["input_ids"]), []
        for positions in torch.arange(1, len(ids) - 1).split(BATCH):
            copies, rows = ids.repeat(len(positions), 1), torch.arange(len(positions))
            copies[rows, positions] = tokenizer.mask_token_id
            logits = model(copies).logits[rows, positions]
            losses.append(-logits.log_softmax(1)[rows, ids[positions]])
        means.append(torch.cat(losses).mean().item())
    return means


@torch.inference_mode()
def _padded_loop(texts: list[str]) -> list[float]:
    """Sorted by length, which spares the loop most of its padding."""
    model, tokenizer = _loaded(transformers.AutoModelForCausalLM, CAUSAL)
    tokenizer.pad_token, means = tokenizer.eos_token, []
    order = np.argsort([len(text) for text in texts])
    for first in range(0, len(texts), BATCH):
        opened = [tokenizer.bos_token + texts[at] for at in order[first : first + BATCH]]
        batch = tokenizer(opened, padding=True, return_tensors="pt")
        real = batch["attention_mask"][:, 1:]
        targets = batch["input_ids"][:, 1:].masked_fill(real == 0, IGNORED)
        logits = model(**batch, use_cache=False).logits[:, :-1].flatten(0, 1)
        losses = torch.nn.functional.cross_entropy(logits, targets.flatten(), reduction="none")
        means += (losses.view_as(real).sum(1) / real.sum(1)).tolist()
    return [means[place] for place in np.argsort(order)]
