import numpy as np
import pytest
from scipy.special import softmax
from seqeval.metrics import f1_score as entity_f1
from sklearn.metrics import f1_score, roc_auc_score

import textgauge as tg

RANDOM = np.random.default_rng(0)


def test_logits_are_scored_as_labels_and_as_probabilities():
    logits, wanted = RANDOM.normal(size=(200, 3)).astype(np.float16), RANDOM.integers(0, 3, 200)
    compute = tg.compute_metrics(
        "classification", ["f1(label=c)", "roc_auc"], labels={2: "c", 0: "a", 1: "b"}
    )
    found = compute(((logits, "hidden states"), wanted))
    assert found["f1(label=c)"] == pytest.approx(
        f1_score(wanted, logits.argmax(1), average=None)[2]
    )
    assert found["roc_auc"] == pytest.approx(
        roc_auc_score(wanted, softmax(logits.astype(float), 1), multi_class="ovr")
    )
    assert found["roc_auc_low"] < found["roc_auc"] < found["roc_auc_high"]


def test_a_matrix_of_labels_is_multi_label():
    logits, wanted = RANDOM.normal(size=(200, 4)), RANDOM.integers(0, 2, (200, 4)).astype(float)
    found = tg.compute_metrics("classification", "micro_f1")((logits, wanted))
    assert found["micro_f1"] == pytest.approx(f1_score(wanted, logits > 0, average="micro"))


def test_padding_and_later_pieces_are_left_out_of_entities():
    tags = np.array(["O", "B-PER", "I-PER"])
    logits, wanted = RANDOM.normal(size=(50, 12, 3)), RANDOM.choice([-100, 0, 1, 2], (50, 12))
    sides = [
        [tags[row[kept]].tolist() for row, kept in zip(ids, wanted >= 0, strict=True)]
        for ids in (wanted, logits.argmax(2))
    ]
    found = tg.compute_metrics("ner", labels=tags.tolist())((logits, wanted))
    assert found["micro_f1"] == pytest.approx(entity_f1(*sides))


def test_generated_ids_are_decoded_and_logits_refused():
    class Words:
        def batch_decode(self, rows, skip_special_tokens):
            return [" ".join(["", "red", "boat"][i] for i in row).strip() for row in rows]

    compute = tg.compute_metrics("generation", "exact_match", tokenizer=Words())
    wanted = np.array([[1, 2, -100], [2, -100, -100]])
    assert compute((np.array([[0, 1, 2], [0, 1, -100]]), wanted))["exact_match"] == 0.5
    with pytest.raises(tg.InputError, match="predict_with_generate"):
        compute((np.zeros((2, 3, 3)), wanted))


def test_the_real_trainer_takes_it(tmp_path):
    pytest.importorskip("accelerate", reason="accelerate is not installed")
    transformers = pytest.importorskip("transformers", reason="transformers is not installed")
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "intermediate_size": 8,
    }
    config = transformers.BertConfig(vocab_size=9, id2label={0: "合同", 1: "劳动"}, **sizes)
    examples = [{"input_ids": [1 + n % 8, 2], "labels": n % 2} for n in range(24)]
    trainer = transformers.Trainer(
        transformers.BertForSequenceClassification(config),
        transformers.TrainingArguments(tmp_path, report_to="none", use_cpu=True),
        compute_metrics=tg.compute_metrics("classification", labels=config.id2label),
    )
    logits, wanted, found = trainer.predict(examples)
    assert found["test_accuracy"] == pytest.approx(np.mean(logits.argmax(1) == wanted))
