"""A GPU gives the CPU's scores. Where there is none, these are skipped."""

import pytest

import textgauge as tg
from support.models import sentences, tiny_model, tiny_tokenizer, torch

pytestmark = pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU")

# Some are longer than the models' window.
TEXTS, OTHERS = (sentences(300, seed, longest=60) for seed in (1, 2))
MODELS = {
    "bertscore": ("bert", "AutoModel"),
    "perplexity": ("gpt2", "AutoModelForCausalLM"),
    "pseudo_perplexity": ("bert", "AutoModelForMaskedLM"),
}


def each(name, **options):
    if name == "bertscore":
        metric = tg.metric(name, layer=2, **options)
        run = tg.score("generation", prediction=TEXTS, reference=OTHERS, metrics=[metric])
    else:
        run = tg.score("perplexity", prediction=TEXTS, metrics=[tg.metric(name, **options)])
    return run.per_example()[:, -1].to_numpy()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("precision", "tolerance"), [("float32", 1e-4), ("float16", 2e-2), ("bfloat16", 2e-1)]
)
def test_scores_are_those_of_the_cpu(tmp_path, name, precision, tolerance):
    tiny_model(*MODELS[name]).save_pretrained(tmp_path)
    tiny_tokenizer().save_pretrained(tmp_path)
    expected = each(name, model=tmp_path, device="cpu")
    found = each(name, model=tmp_path, precision=precision)
    assert found == pytest.approx(expected, rel=tolerance)
    assert (found != expected).any(), "the GPU was not picked up"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="only CUDA's memory can be capped")
@pytest.mark.parametrize("name", MODELS)
def test_memory_that_really_runs_out_shrinks_the_batch(name):
    model = tiny_model(*MODELS[name], intermediate_size=2**15, n_inner=2**15).cuda()
    expected = each(name, model=model, tokenizer=tiny_tokenizer())
    torch.cuda.empty_cache()
    before = torch.cuda.memory_stats()["num_ooms"]
    allowed = torch.cuda.memory_reserved() + 2**28
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        found = each(name, model=model, tokenizer=tiny_tokenizer())
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert found == pytest.approx(expected, rel=1e-4)
    assert torch.cuda.memory_stats()["num_ooms"] > before
