import io
import json
import math

import numpy as np
import polars as pl
import pytest

import textgauge as tg
from textgauge.core.errors import InputError
from textgauge.formats.load import load_side
from textgauge.formats.request import Reading

VALUES = [[-1.5, -0.5], [-2.0, -3.0, -8.0]]
PERPLEXITY = math.exp(3)


def chat(values):
    content = [{"token": "违", "logprob": value, "top_logprobs": []} for value in values]
    return {"choices": [{"message": {"content": "?"}, "logprobs": {"content": content}}]}


def ranked(values):
    return [{"7": {"logprob": -0.1, "rank": 1}, "52": {"logprob": value}} for value in values]


def vllm(values):
    return {
        "prompt_token_ids": [11] + [52] * len(values),
        "prompt_logprobs": [None, *ranked(values)],
    }


LAYOUTS = {
    "lists": lambda values: values,
    "plain": lambda values: {"logprobs": values, "topic": "a"},
    "tokens": lambda values: {"logprobs": [{"token": "a", "logprob": value} for value in values]},
    "chat": chat,
    "completion": lambda values: {"choices": [{"logprobs": {"token_logprobs": [None, *values]}}]},
    "batch": lambda values: {"custom_id": len(values), "response": {"body": chat(values)}},
    "responses": lambda values: {
        "output": [
            {"type": "reasoning"},
            {"content": [{"logprobs": [{"token": "a", "logprob": value} for value in values]}]},
        ]
    },
    "vllm": vllm,
    "vllm server": lambda values: {"choices": [{"logprobs": None, **vllm(values)}]},
    "vllm answer": lambda values: {
        "prompt_logprobs": None,
        "outputs": [{"token_ids": [52] * len(values), "logprobs": ranked(values)}],
    },
}


def lines_of(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def value_of(cli, name, content, *options):
    done = cli("score", "perplexity", name, *options, "--json", files={name: content})
    assert done.status == 0, done.err
    return done.json["scores"]["perplexity"]["value"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_as_lines_a_document_and_objects(cli, layout):
    records = [LAYOUTS[layout](values) for values in VALUES]
    assert value_of(cli, "a.jsonl", lines_of(records)) == pytest.approx(PERPLEXITY)
    assert value_of(cli, "a.json", json.dumps(records, indent=1)) == pytest.approx(PERPLEXITY)
    assert tg.score("perplexity", prediction=records)["perplexity"].value == pytest.approx(
        PERPLEXITY
    )


@pytest.mark.parametrize("indent", [None, 1])
def test_one_response_in_a_file(cli, indent):
    content = json.dumps({"id": "chat-1", **chat([-2.0, -4.0])}, indent=indent)
    assert value_of(cli, "a.json", content) == pytest.approx(PERPLEXITY)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "-1.5 -0.5 \n-2 -3 -8e0 \n"),
        ("a.txt", "\ufeff-1.5\t−0.5\r\n\r\n[None, -2, -3, -8]\r\n\r\n"),
        ("a.txt", "-1.5 -0.5\n-2 -3 -8\n".encode("utf-16")),
        ("a.csv", "-1.5,-0.5\n-2,-3,-8\n"),
        ("a.csv", 'id,Log Probs\n1,"[-1.5, -0.5]"\n2,[-2. -3. -8.]\n'),
    ],
)
def test_numbers_as_people_write_them(cli, name, content):
    assert value_of(cli, name, content) == pytest.approx(PERPLEXITY)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "-1 -2\n\n-1 -2.3.4\n", "line 3: '-2.3.4' is not a log-probability"),
        ("a.txt", "The train left.\n", "perplexity(model=gpt2)"),
        ("a.txt", "-1.5 2.25\n", "above zero"),
        ("a.txt", "\n\n", "no examples"),
        ("a.csv", "text,logprob\nrain fell,-12.5\nsoup,-7\n", "sum or its mean"),
        ("a.csv", "colour,size\nred,big\n", "no column"),
        ("a.jsonl", lines_of([chat([-1]), {"error": "expired"}]), "line 2"),
        ("a.jsonl", lines_of([{"prompt_logprobs": ranked([-1])}]), "prompt_token_ids"),
        ("a.jsonl", lines_of([{"id": 1, "logprobs": [-1]}, {"id": 2}]), "id '2'"),
        ("a.jsonl", lines_of([chat([-1, "n/a"])]), "line 1: 'n/a' is not a log-probability"),
        ("a.jsonl", lines_of([{"logprobs": [[-1], [-2]]}]), "line 1"),
    ],
)
def test_bad_files_are_explained(cli, name, content, message):
    done = cli("score", "perplexity", name, files={name: content})
    assert done.status == 2
    assert message in " ".join(done.err.split())


def test_bytes_are_the_answer_s_and_never_the_prompt_s():
    halves = [{"token": "?", "bytes": part, "logprob": -1} for part in ([232, 191], [157])]
    record = {"prompt": "a long prompt", "choices": [{"logprobs": {"content": halves}}]}
    assert tg.score("perplexity", prediction=[record])["bits_per_byte"].details["bytes"] == 3
    for flat in ({"prompt": "a long prompt"}, {"text": ""}):
        run = tg.score("perplexity", prediction=[{**flat, "logprobs": [-1.0]}])
        assert list(run) == ["perplexity"]


def test_a_vocabulary_s_spellings_are_not_taken_for_the_text():
    spelt, numbered = ([{"token": token, "logprob": -1.0}] for token in ("Ġsoup", "token_id:7"))
    for logprobs in (spelt, {"content": numbered}):
        assert list(tg.score("perplexity", prediction=[{"logprobs": logprobs}])) == ["perplexity"]
    run = tg.score("perplexity", prediction=[{"text": " soup", "logprobs": spelt}])
    assert run["bits_per_byte"].details["bytes"] == 5


def test_texts_and_fields_join_by_id():
    numbers = pl.DataFrame({"id": ["b", "a"], "logprobs": VALUES})
    texts = pl.DataFrame({"id": ["a", "b"], "text": ["soup", "违约"], "topic": ["x", "y"]})
    run = tg.score("perplexity", prediction=numbers, reference=texts, by="topic")
    assert run.by("topic")["y"]["bits_per_byte"].value == pytest.approx(2 / 6 / math.log(2))
    with pytest.raises(InputError, match="id 'a': there are no log-probabilities"):
        tg.score("perplexity", prediction=numbers[:1], reference=texts)


def test_each_side_loads_by_itself():
    assert load_side("perplexity", VALUES, "prediction", Reading()).prediction.to_list() == VALUES
    assert load_side("perplexity", ["soup"], "reference", Reading())["text"].to_list() == ["soup"]


def test_padding_is_not_scored(cli):
    padded = np.array([[-1.5, -0.5, np.nan, np.nan], [-2, -3, -8, np.nan]])
    np.save(file := io.BytesIO(), padded)
    assert value_of(cli, "a.npy", file.getvalue()) == pytest.approx(PERPLEXITY)
    assert tg.score("perplexity", prediction=padded)["perplexity"].value == pytest.approx(
        PERPLEXITY
    )
    with pytest.raises(InputError, match="may be padding"):
        tg.score("perplexity", prediction=np.nan_to_num(padded))


@pytest.mark.parametrize(
    "content", ["-1,5 -0,5\n-2 -3,0 -8\n", "-1,5;-0,5\n-2,0;-3,0;-8,0\n", "-2,0,-4\n-7,-2\n"]
)
def test_a_comma_is_a_decimal_one_unless_it_parts_the_numbers(tmp_path, content):
    (path := tmp_path / "logprobs.txt").write_text(content)
    assert tg.score("perplexity", prediction=path)["perplexity"].value == pytest.approx(PERPLEXITY)
