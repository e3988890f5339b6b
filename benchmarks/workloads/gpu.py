"""BERTScore on CUDA, with random weights of roberta-large's shape. No GPU, no races."""

import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import bert_score
import corpora
import numpy as np
import torch
import transformers
from harness import Race

from workloads.neural import bertscores

SHAPE, LAYER = "FacebookAI/roberta-large", 17
PAIRS = 40_000
BATCHES = (64, 256, 1024)


def races(data: Path, scratch: Path) -> Iterator[Race]:
    if not torch.cuda.is_available():
        return
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = _random_model(scratch / "model")
    predictions, references = (side[:PAIRS] for side in corpora.wmt_pairs(data))
    scorer = bert_score.BERTScorer(model_type=str(model), num_layers=LAYER)

    def peer(batch: int) -> np.ndarray:
        return scorer.score(predictions, references, batch_size=batch)[2].numpy()

    ours = partial(bertscores, predictions, references, model=str(model), layer=LAYER)
    best = min(BATCHES, key=lambda batch: timeit.timeit(partial(peer, batch), number=1))
    for precision, tolerance in {"float32": 1e-4, "float16": 1e-2, "bfloat16": 1e-2}.items():
        yield Race(
            work=f"BERTScore, {PAIRS:,} WMT pairs, roberta-large's size, {precision}",
            peer_name=f"bert-score, batches of {best}",
            ours=partial(ours, precision=precision),
            peer=partial(peer, best),
            goal=5,
            tolerance=tolerance,
            remark=torch.cuda.get_device_name,
        )


def _random_model(folder: Path) -> Path:
    torch.manual_seed(0)
    config = transformers.AutoConfig.from_pretrained(SHAPE)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(SHAPE).save_pretrained(folder)
    return folder
