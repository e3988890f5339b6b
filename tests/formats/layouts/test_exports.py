import pytest

from support.reading import pairs, read, said, write
from textgauge.core.errors import InputError


def mark(kind, value, name="topic"):
    key = "text" if kind == "textarea" else kind
    return {"type": kind, "from_name": name, "value": {key: value}}


def task(number, *results, model=None, **extra):
    return {
        "id": number,
        "data": {"text": f"text {number}", "region": "north"},
        "annotations": [
            {"completed_by": at, "result": result, **extra} for at, result in enumerate(results)
        ],
        "predictions": [{"result": model}] if model else [],
    }


A, B = [mark("choices", ["a"])], [mark("choices", ["b"])]


def test_label_studio_holds_both_people_and_model():
    tasks = [task(1, A, A, model=B), task(2, B, model=B), task(3), task(4, A, was_cancelled=True)]
    examples = read("classification", write("export.json", tasks))
    assert pairs(examples) == [("a", "b"), ("b", "b")]
    assert examples.fields.columns == ["region"]
    assert examples.inputs[0].format == "label-studio"
    assert "2 items of the export have no annotation" in said(examples)


def test_annotators_who_disagree_are_not_chosen_between():
    tasks = [task(1, A, B)]
    with pytest.raises(InputError, match="annotators disagree"):
        read("classification", ["b"], write("export.json", tasks))
    tasks[0]["annotations"][1]["ground_truth"] = True
    assert pairs(read("classification", ["b"], write("export.json", tasks))) == [("b", "b")]


def test_of_several_questions_one_is_chosen():
    write("export.json", [task(1, [*A, mark("choices", ["x", "y"], "tone")])])
    with pytest.raises(InputError, match="topic, tone"):
        read("classification", ["a"], "export.json")
    examples = read("classification", ["x"], "export.json", reference_column="tone")
    assert pairs(examples) == [(["x", "y"], ["x"])]


def test_label_studio_s_ratings_average_and_its_texts_add_up():
    write("a.json", [task(1, [mark("rating", 4)], [mark("rating", 5)])])
    assert read("ratings", "a.json").prediction.to_list() == [4.5]
    write("b.json", [task(1, [mark("choices", ["4分"])], [mark("choices", ["5分"])])])
    assert read("ratings", "b.json").prediction.to_list() == [4.5]
    write("c.json", [task(1, [mark("textarea", ["x"])], [mark("textarea", ["y"])])])
    assert pairs(read("generation", {1: "x"}, "c.json")) == [(["x", "y"], "x")]


@pytest.mark.parametrize("marks", [{"annotations": [{"label": 15, "user": 1}]}, {"label": ["15"]}])
def test_doccano_old_and_new(marks):
    write("a.jsonl", [{"id": 1, "text": "x", "meta": {"region": "north"}, **marks}])
    examples = read("classification", {1: 15}, "a.jsonl")
    assert pairs(examples) == [("15", "15")]
    assert examples.fields["region"].to_list() == ["north"]


def test_a_batch_s_failed_calls_are_wrong_answers():
    def call(name, status, finish="stop"):
        body = {"choices": [{"finish_reason": finish, "message": {"content": name}}]}
        return {"id": "x", "custom_id": name, "response": {"status_code": status, "body": body}}

    expired = {"custom_id": "c", "response": None, "error": {"code": "batch_expired"}}
    write("a.jsonl", [call("d", 500), expired, call("b", 200, "length"), call("a", 200)])
    examples = read("generation", "a.jsonl", dict(zip("abcd", "abcd", strict=True)))
    assert examples.prediction.to_list() == ["a", "b", None, None]
    assert "2 calls to the model failed" in said(examples)
    assert "1 answer was cut off" in said(examples)


def test_squad_and_cmrc():
    answered = {"id": "q1", "question": "?", "answers": [{"text": "x", "answer_start": 0}]}
    impossible = {"id": "q2", "question": "!", "answers": [], "is_impossible": True}
    squad = {
        "version": "2",
        "data": [{"title": "T", "paragraphs": [{"qas": [answered, impossible]}]}],
    }
    examples = read("qa", write("out.json", {"q2": "", "q1": "y"}), write("dev.json", squad))
    assert pairs(examples) == [(["x"], "y"), ([], "")]
    assert examples.fields["answerable"].to_list() == [True, False]
    cmrc = [{"title": "T", "qas": [{"query_id": "q1", "query_text": "?", "answers": ["四", 4.0]}]}]
    assert pairs(read("qa", "out.json", write("cmrc.json", cmrc))) == [(["四", "4"], "y")]


def test_a_zero_shot_pipeline_orders_each_row_s_labels_anew():
    rows = [
        {"sequence": "x", "labels": ["a", "b"], "scores": [0.75, 0.25]},
        {"sequence": "y", "labels": ["b", "a"], "scores": [0.875, 0.125]},
    ]
    examples = read("classification", write("a.jsonl", rows), ["a", "a"])
    assert pairs(examples) == [("a", "a"), ("a", "b")]
    assert examples["scores"][1] == {"a": 0.125, "b": 0.875}


def test_an_item_that_was_never_labelled_does_not_make_the_task_multi_label():
    write("a.jsonl", [{"id": 1, "label": ["a"]}, {"id": 2, "label": []}])
    with pytest.raises(InputError, match="id '2': the reference has no label"):
        read("classification", ["a", "b"], "a.jsonl")
    assert pairs(read("classification", [["a"], ["b"]], "a.jsonl"))[1] == ([], ["b"])
