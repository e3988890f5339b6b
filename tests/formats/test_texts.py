import pytest

from support.reading import pairs, read, said, write
from textgauge.core.errors import InputError


def test_blank_references_are_absent_and_text_is_nfc():
    write("one.txt", "cafe\u0301\n \n")
    write("two.txt", "\nsoup\n")
    examples = read("generation", ["cafe\u0301", " "], "one.txt", "two.txt")
    assert pairs(examples) == [(["café"], "café"), (["soup"], " ")]
    assert "1 prediction is empty" in said(examples)
    with pytest.raises(InputError, match=r"one\.txt: line 2: the reference is blank"):
        read("generation", ["a", "b"], "one.txt")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "ref1,ref2,ref3,prediction\na,it's b,,c\n"),
        ("a.csv", 'references,prediction\n"[\'a\', ""it\'s b"", \'\']",c\n'),
        ("a.jsonl", [{"answers": {"text": ["a", "it's b"], "answer_start": [1, 2]}, "pred": "c"}]),
        ("a.jsonl", [{"answers": [{"text": "a"}, None, {"text": "it's b"}], "output": ["c"]}]),
    ],
)
def test_several_references_in_one_file(name, content):
    assert pairs(read("qa", write(name, content))) == [(["a", "it's b"], "c")]


def test_an_empty_answer_to_an_unanswerable_question_is_no_fault():
    examples = read("qa", ["", "", 4], [[], None, 4.0])
    assert pairs(examples) == [([], ""), ([], ""), (["4"], "4")]
    assert not examples.notes


@pytest.mark.parametrize(
    ("answer", "bare"),
    [
        ("\n<think>a\nb</think>\n\nyes", "yes"),
        ("<think>a</think>yes </think>", "yes </think>"),
        ("<think>cut off", ""),
        ("the template opened it</think>yes", "yes"),
        ("use <think>a</think> tags", "use <think>a</think> tags"),
    ],
)
def test_leading_reasoning_is_removed_and_counted(answer, bare):
    examples = read("generation", [answer], ["yes"])
    assert examples.prediction[0] == bare
    assert ("1 reasoning block" in said(examples)) == (bare != answer)
    kept = read("generation", [answer], ["yes"], keep_reasoning=True)
    assert (kept.prediction[0], kept.settings) == (answer, {"keep_reasoning": "true"})


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": "摘要", "predict": "违约", "label": "构成违约"},
        {
            "response": "违约",
            "labels": "构成违约",
            "messages": [{"role": "user", "content": "摘要"}],
        },
    ],
)
def test_llama_factory_and_ms_swift(record):
    assert pairs(read("generation", write("a.jsonl", [record]))) == [(["构成违约"], "违约")]


@pytest.mark.parametrize(
    "output",
    [
        {"summary_text": "a"},
        [{"generated_text": "a"}],
        {
            "generated_text": [
                {"role": "user", "content": "q"},
                {"role": "assistant", "content": "a"},
            ]
        },
        {"score": 0.9, "start": 0, "end": 1, "answer": "a"},
        [{"text": "a", "probability": 0.9}, {"text": "b", "probability": 0.1}],
    ],
)
def test_the_outputs_of_pipelines(output):
    assert read("qa", [output], ["a"]).prediction.to_list() == ["a"]


def test_tokens_are_not_taken_for_a_text():
    with pytest.raises(InputError, match="not its tokens"):
        read("generation", [["the", "boat"]], ["the boat"])


def test_tokens_are_not_taken_for_several_references():
    with pytest.raises(InputError, match="the reference is a list of tokens"):
        read("generation", ["a b c", "d e f"], [["a", "b", "c"], ["d", "e"]])


def test_a_chat_template_s_empty_reasoning_leaves_the_reference_too():
    examples = read("generation", ["x"], ["<think>\n\n</think>\n\nx"])
    assert pairs(examples) == [(["x"], "x")]
    assert "removed from the references" in said(examples)


@pytest.mark.parametrize("cell", ["['x]', 'y']", "array(['x]', 'y'], dtype=object)"])
def test_a_data_set_s_answers_as_pandas_saves_them(cell):
    write("a.csv", f"answers,prediction\n\"{{'text': {cell}, 'answer_start': [1, 2]}}\",y\n")
    assert pairs(read("qa", "a.csv")) == [(["x]", "y"], "y")]
