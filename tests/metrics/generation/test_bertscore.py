from pathlib import Path

import numpy as np
import polars as pl
import pytest

import textgauge as tg
from support.laws import check_laws
from support.models import DISTILBERT, sentences, tiny_model, tiny_tokenizer, torch
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.metrics.catalog import create
from textgauge.metrics.generation import bertscore
from textgauge.metrics.neural import batches, embeddings, matching

PREDICTIONS = ["the old bridge over the river fell down last night", "rain fell", "we had soup"]
REFERENCES = ["a bridge fell", "heavy rain fell on the town all through the night", "we had soup"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("encoder")
    tiny_model("bert").save_pretrained(path)
    tiny_tokenizer().save_pretrained(path)
    return str(path)


@pytest.fixture(autouse=True)
def _empty_cache():
    embeddings.cache.clear()


def run(predictions, references, **options):
    metric = tg.metric("bertscore", **options)
    return tg.score("generation", prediction=predictions, reference=references, metrics=[metric])


def each(predictions, references, **options):
    return run(predictions, references, **options).per_example()[:, -1].to_numpy()


def examples_of(predictions, references):
    return Examples(
        "generation", pl.DataFrame({"prediction": predictions, "reference": references})
    )


def by_definition(model, tokenizer, layer, prediction, reference):
    def vectors(text):
        with torch.no_grad():
            ids = torch.tensor([tokenizer(text)["input_ids"]])
            states = model(ids, output_hidden_states=True).hidden_states[layer][0]
        return torch.nn.functional.normalize(states)

    table = vectors(prediction) @ vectors(reference).T
    precision, recall = table.amax(1)[1:-1].mean(), table.amax(0)[1:-1].mean()
    return float(2 * precision * recall / (precision + recall))


def test_pairs_stay_paired_in_any_order():
    expected = np.array([0.8133, 0.7923, 1.0])
    for order in ([0, 1, 2], [2, 0, 1], [1]):
        embeddings.cache.clear()
        texts = ([side[at] for at in order] for side in (PREDICTIONS, REFERENCES))
        assert each(*texts, model=DISTILBERT) == pytest.approx(expected[order], abs=1e-4)


@pytest.mark.parametrize("idf", [False, True])
def test_equals_bert_score_with_several_references(folder, idf):
    oracle = pytest.importorskip("bert_score")
    predictions = sentences(30, 1)
    references = [sentences(1 + at % 3, 100 + at) for at in range(30)]
    expected = oracle.score(
        predictions, references, model_type=folder, num_layers=2, idf=idf, nthreads=0
    )
    for part, values in zip(["precision", "recall", "f1"], expected, strict=True):
        found = each(predictions, references, model=folder, layer=2, idf=idf, part=part)
        assert found == pytest.approx(values.numpy(), abs=1e-5)


@pytest.mark.parametrize("kind", ["bert", "roberta", "albert", "deberta-v2", "electra"])
@pytest.mark.parametrize("layer", [0, 2])
def test_each_architecture_gives_its_layer(kind, layer):
    model, tokenizer = tiny_model(kind), tiny_tokenizer()
    pairs = list(zip(sentences(12, 1), sentences(12, 2), strict=True))
    expected = [by_definition(model, tokenizer, layer, *pair) for pair in pairs]
    found = each(
        *map(list, zip(*pairs, strict=True)), model=model, tokenizer=tokenizer, layer=layer
    )
    assert found == pytest.approx(expected, abs=1e-5)


def test_rounds_blocks_and_a_full_cache_change_nothing(folder, monkeypatch):
    texts = sentences(40, 1, longest=50), sentences(40, 2, longest=50)
    expected = each(*texts, model=folder, layer=2)
    embeddings.cache.clear()
    monkeypatch.setattr(batches, "ROUND_BYTES", 500)
    monkeypatch.setattr(matching, "MOST_SIMILARITIES", 100)
    monkeypatch.setattr(embeddings, "CACHE_BYTES", 20_000)
    for _ in range(2):
        assert each(*texts, model=folder, layer=2) == pytest.approx(expected, abs=1e-5)
        assert 0 < embeddings.cache.size <= 20_000


def test_laws(folder):
    references = [sentences(1 + at % 2, 50 + at) for at in range(20)]
    examples = examples_of([*sentences(18, 1), "", None], references)
    check_laws(examples, f"bertscore(model={folder},layer=2,idf=true,baseline=auto)")


def test_each_distinct_text_is_encoded_once_across_systems():
    model, tokenizer, read = tiny_model("bert"), tiny_tokenizer(), []
    model.embeddings.register_forward_hook(lambda _, __, output: read.append(len(output)))
    references = ["rain fell", "a train", "rain fell"]
    systems = ["we had soup", "we had soup", "old"], ["we had soup", "a train", "river"]
    options = {"model": model, "tokenizer": tokenizer, "layer": 2}
    metrics = [tg.metric("bertscore", part=part, **options) for part in ("f1", "recall")]
    tg.compare("generation", *systems, reference=references, metrics=metrics)
    assert sum(read) == len({*references, "we had soup", "old", "river"})


def test_a_model_that_learnt_since_is_not_served_from_the_cache():
    model = tiny_model("bert")
    options = {"model": model, "tokenizer": tiny_tokenizer(), "layer": 2}
    (before,) = run(["rain fell"], ["a train"], **options).scores.values()
    model.encoder.layer[0].output.dense.weight.data[3, 5] += 3
    (after,) = run(["rain fell"], ["a train"], **options).scores.values()
    assert before.value != after.value
    assert before.signature != after.signature


@pytest.mark.parametrize("changed", [0, 14, 15, 22, 23, 40, 70])
def test_every_token_of_a_long_text_counts(folder, changed):
    words = ["rain"] * 71
    other = [*words[:changed], "soup", *words[changed + 1 :]]
    result = run([" ".join(other)], [" ".join(words)], model=folder, layer=2)
    assert 0.9 < next(iter(result.scores.values())).value < 0.9999
    assert any("overlapping windows" in note for note in result.notes)


def test_a_text_past_the_limit_is_refused(folder):
    with pytest.raises(InputError, match=r"example 2: .*limit of 200,000"):
        run(["rain", "rain " * 50_000], ["soup", "soup"], model=folder, layer=2)


def test_empty_and_missing_outputs_score_zero(folder):
    found = each(["", None, " \u200b", "rain fell "], ["rain fell"] * 4, model=folder, layer=2)
    assert found.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("prediction", "reference"), [("鳄鱼啃椰壳", "蜘蛛织蚕茧"), ("鳄鱼啃椰壳", "rain fell")]
)
def test_a_model_that_cannot_read_the_text_is_refused(prediction, reference):
    with pytest.raises(InputError, match=f"100% of the tokens .* unknown to {DISTILBERT}"):
        run([prediction], [reference], model=DISTILBERT)


def test_one_unreadable_pair_among_many_earns_nothing(folder):
    result = run([*sentences(9, 1), "鳄鱼"], [*sentences(9, 2), "蜘蛛"], model=folder, layer=2)
    assert result.per_example()[-1, -1] == 0
    assert any("mostly unknown" in note for note in result.notes)


def test_idf_of_one_reference_is_refused(folder):
    with pytest.raises(InputError, match="every idf weight is zero"):
        run(["rain fell"], ["rain fell"], model=folder, layer=2, idf=True)


def test_idf_is_fixed_by_the_first_settling(folder):
    examples = examples_of(sentences(9, 1), [[text] for text in sentences(9, 2)])
    unsettled = create("generation", f"bertscore(model={folder},layer=2,idf=true)")
    metric, part = unsettled.settle(examples), examples.take(slice(0, 4))
    assert metric.settle(part) == metric
    assert unsettled.settle(part).signature({}) != metric.signature({})


def test_a_text_with_no_idf_weight_is_not_nan(folder):
    found = each(["rain", "rain fell"], ["rain fell", "rain"], model=folder, layer=2, idf=True)
    assert ((found > 0) & (found < 1)).all()


def test_short_and_full_names_sign_alike():
    short, full = (
        next(iter(run(["rain"], ["soup"], model=name).scores.values())).signature
        for name in ("distilbert-base-uncased", DISTILBERT)
    )
    assert short == full
    assert all(part in full for part in (DISTILBERT, "weights:", "layer:5", "precision:float32"))


@pytest.mark.parametrize("layer", [None, 4, -1])
def test_a_layer_is_asked_for(folder, layer):
    with pytest.raises(InputError, match="layer=, from 0 to 3"):
        run(["rain"], ["soup"], model=folder, layer=layer)


def test_baselines(folder, tmp_path):
    texts, options = (sentences(200, 1), sentences(200, 2)), {"model": folder, "layer": 2}
    file = Path(tmp_path, "baseline.tsv")
    file.write_text("LAYER,P,R,F\n1,0.1,0.1,0.1\n2,0.2,0.3,0.4\n")
    rescaled = (each(*texts, **options) - 0.4) / 0.6
    assert each(*texts, baseline="0.4", **options) == pytest.approx(rescaled, abs=1e-6)
    assert each(*texts, baseline=str(file), **options) == pytest.approx(rescaled, abs=1e-6)
    assert each(*texts, baseline="auto", **options).mean() == pytest.approx(0, abs=0.1)
    for wrong, message in [("83", "under 1"), ("none.csv", "cannot be read")]:
        with pytest.raises(InputError, match=message):
            run(*texts, baseline=wrong, **options)


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("We met at the café — “early”.", "roberta-large"),
        ("甲方逾期未还款，构成 default。", "bert-base-chinese"),
        ("Über die Brücke fährt ein Zug.", "bert-base-multilingual-cased"),
        ("電車は時間どおりに出ました。", "bert-base-multilingual-cased"),
    ],
)
def test_default_model_follows_the_language(text, model):
    assert bertscore.default_model(pl.Series([text])).endswith(f"/{model}")


def test_evidence_marks_what_differs_from_the_best_reference():
    references = [["we had soup", "The train left on Friday."], ["rain fell"]]
    examples = examples_of(["The train left on Monday.", None], references)
    metric = create("generation", f"bertscore(model={DISTILBERT})").settle(examples)
    (reference, prediction), (missed, _) = bertscore.evidence(examples, metric)
    assert [reference.text[mark.start : mark.end] for mark in reference.marks] == ["Friday"]
    assert [mark.label.split()[0] for mark in prediction.marks] == ["Friday"]
    assert len(missed.marks) == 2
