import math

import numpy as np
import polars as pl
import pytest

import textgauge as tg
from support.laws import check_laws
from support.models import DISTILBERT, DISTILGPT2, sentences, tiny_model, tiny_tokenizer, torch
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.metrics.neural import batches, head

LONG = "The train left the station on time and arrived early in the morning."
SHORT = "Zebra quartz"
CAUSAL, MASKED = "AutoModelForCausalLM", "AutoModelForMaskedLM"
CLS, SEP, MASK = 2, 3, 4


def run(texts, name="perplexity", **options):
    return tg.score("perplexity", prediction=texts, metrics=[tg.metric(name, **options)])


def score(texts, name="perplexity", **options):
    return next(iter(run(texts, name, **options).scores.values()))


def each(texts, name="perplexity", **options):
    return run(texts, name, **options).per_example()[:, -1].to_numpy()


def loss_at(model, ids, position, target):
    with torch.no_grad():
        return -float(model(torch.tensor([ids])).logits[0, position].log_softmax(0)[target])


def test_tokens_are_pooled_and_padding_is_not_scored():
    pooled = score([LONG, SHORT], model=DISTILGPT2)
    assert pooled.value == pytest.approx(66.40, rel=1e-3)
    assert pooled.details == {"tokens": 17}
    assert each([SHORT, LONG], model=DISTILGPT2) == pytest.approx([5564.4, 25.71], rel=1e-3)


def test_bits_per_byte():
    found = score([LONG, SHORT], "bits_per_byte", model=DISTILGPT2)
    assert found.value == pytest.approx(71.327 / math.log(2) / len(LONG + SHORT), rel=1e-3)


def test_without_a_start_token_the_first_is_not_scored():
    result = run([SHORT], model=DISTILGPT2, start_token=False)
    assert next(iter(result.scores.values())).value == pytest.approx(623_491, rel=1e-3)
    assert any("first token" in note for note in result.notes)


def test_a_small_window_cuts_nothing_off():
    text = f"{LONG} Zebra quartz fjord."
    whole, windowed = score([text], model=DISTILGPT2), score([text], model=DISTILGPT2, window=15)
    assert whole.value == pytest.approx(75.46, rel=1e-3)
    assert windowed.details == whole.details
    assert windowed.value > 60
    assert "window:15" in windowed.signature
    assert "stride:7" in windowed.signature


def test_a_text_longer_than_the_model_reads_is_scored_whole():
    result = run(["The train left the station. " * 200], model=DISTILGPT2)
    assert next(iter(result.scores.values())).details == {"tokens": 1201}
    assert any("sliding window" in note for note in result.notes)


def test_a_masked_model_prefers_a_sentence_to_its_reverse():
    texts = ["The train left the station on time.", "time on station the left train The."]
    forward, backward = each(texts, "pseudo_perplexity", model=DISTILBERT)
    assert 10 * forward < backward


def test_masking_rules():
    text = ["She bought a harmonica and a ukulele."]
    for mask, expected in [("token", 6.006), ("word", 32.07)]:
        found = score(text, "pseudo_perplexity", model=DISTILBERT, mask=mask)
        assert found.value == pytest.approx(expected, rel=1e-3)
        assert f"mask:{mask}" in found.signature


def test_the_wrong_kind_of_model_names_the_right_metric():
    with pytest.raises(InputError, match="Use pseudo_perplexity"):
        run([LONG], model=DISTILBERT)
    with pytest.raises(InputError, match="Use perplexity"):
        run([LONG], "pseudo_perplexity", model=DISTILGPT2)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("gpt2", {}),
        ("llama", {}),
        ("opt", {"ffn_dim": 24, "word_embed_proj_dim": 8}),
        ("gemma2", {"final_logit_softcapping": 1.0, "num_key_value_heads": 2, "head_dim": 8}),
        ("cohere", {"logit_scale": 0.25}),
    ],
)
def test_causal_models_equal_the_definition(kind, options, monkeypatch):
    monkeypatch.setattr(head, "CPU_BLOCK", 500)
    monkeypatch.setattr(batches, "ROUND_BYTES", 120)
    model, tokenizer, texts = tiny_model(kind, CAUSAL, **options), tiny_tokenizer(), sentences(6)
    expected = []
    for text in texts:
        ids = tokenizer(text)["input_ids"][:-1]
        losses = [loss_at(model, ids, at - 1, ids[at]) for at in range(1, len(ids))]
        expected.append(np.exp(np.mean(losses)))
    assert each(texts, model=model, tokenizer=tokenizer) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("stride", [1, 3, 8])
def test_a_sliding_window_scores_each_token_once(stride):
    model, tokenizer, text = tiny_model("gpt2", CAUSAL), tiny_tokenizer(), " ".join(sentences(6))
    ids = tokenizer(text)["input_ids"][:-1]
    losses = []
    for at in range(1, len(ids)):
        start = min(max(math.ceil((at - 8) / stride), 0) * stride, len(ids) - 9)
        losses.append(loss_at(model, ids[start:at], -1, ids[at]))
    found = score([text], model=model, tokenizer=tokenizer, window=8, stride=stride)
    assert found.details == {"tokens": len(losses)}
    assert found.value == pytest.approx(np.exp(np.mean(losses)), rel=1e-4)


@pytest.mark.parametrize("kind", ["bert", "roberta", "electra", "albert", "distilbert"])
def test_masked_models_equal_the_definition_also_past_the_window(kind):
    model, tokenizer, texts = tiny_model(kind, MASKED), tiny_tokenizer(), sentences(4, longest=16)
    expected = []
    for text in texts:
        ids, losses = tokenizer(text)["input_ids"][1:-1], []
        for at, target in enumerate(ids):
            start = max(min(at - 4, len(ids) - 8), 0)
            shown = [*ids[:at], MASK, *ids[at + 1 :]][start : start + 8]
            losses.append(loss_at(model, [CLS, *shown, SEP], at - start + 1, target))
        expected.append(np.exp(np.mean(losses)))
    found = each(texts, "pseudo_perplexity", model=model, tokenizer=tokenizer, window=10)
    assert found == pytest.approx(expected, rel=1e-4)


def test_half_precision_never_gives_infinity():
    model, tokenizer = tiny_model("gpt2", CAUSAL, initializer_range=5.0), tiny_tokenizer()
    full = score(sentences(5), model=model, tokenizer=tokenizer)
    half = score(sentences(5), model=model.half(), tokenizer=tokenizer)
    assert full.value > np.finfo(np.float16).max.item()
    assert math.log(half.value) == pytest.approx(math.log(full.value), rel=0.1)
    assert "precision:float16" in half.signature


def test_numbers_are_text_when_a_model_is_named():
    options = {"model": tiny_model("gpt2", CAUSAL), "tokenizer": tiny_tokenizer(["1", "2", "-"])}
    assert score(["1 2", "-1 -2"], **options).details == {"tokens": 6}


def test_text_that_the_model_cannot_read_is_refused():
    with pytest.raises(InputError, match="unknown to"):
        run(["鳄鱼啃椰壳"], "pseudo_perplexity", model=DISTILBERT)


@pytest.mark.parametrize(
    ("spelling", "kind", "model_head"),
    [
        ("perplexity(model={},window=8)", "gpt2", CAUSAL),
        ("pseudo_perplexity(model={},mask=word)", "bert", MASKED),
    ],
)
def test_laws(tmp_path, spelling, kind, model_head):
    tiny_model(kind, model_head).save_pretrained(tmp_path)
    tiny_tokenizer().save_pretrained(tmp_path)
    frame = pl.DataFrame({"prediction": [*sentences(15), ""]})
    check_laws(Examples("perplexity", frame), spelling.format(tmp_path))


def test_only_bits_per_byte_compares_across_tokenizers():
    def compare(name, more):
        runs = (
            run(sentences(12), name, model=tiny_model("gpt2", CAUSAL, seed), tokenizer=tokenizer)
            for seed, tokenizer in enumerate([tiny_tokenizer(), tiny_tokenizer(more)])
        )
        (difference,) = tg.compare(*runs).comparisons[0].differences.values()
        return difference.value

    assert compare("perplexity", []) != 0
    assert compare("bits_per_byte", ["trains"]) != 0
    with pytest.raises(InputError, match=r"different tokenizers.*bits_per_byte"):
        compare("perplexity", ["trains"])


def test_one_model_compares_the_texts_of_two_systems():
    options = {"model": tiny_model("gpt2", CAUSAL), "tokenizer": tiny_tokenizer()}
    systems, metric = [sentences(12, 1), sentences(12, 2)], tg.metric("perplexity", **options)
    found = tg.compare("perplexity", *systems, metrics=[metric])[str(metric)]
    old, new = (score(texts, **options).value for texts in systems)
    assert found.value == pytest.approx(new - old)
