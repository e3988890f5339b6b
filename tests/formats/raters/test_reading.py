import json

import numpy as np
import polars as pl
import pytest
from xlsxwriter import Workbook

from textgauge.core.errors import InputError
from textgauge.formats.raters import load_ratings
from textgauge.formats.raters.marks import RaterReading

WANTED = {"1": {"a": "x", "b": "x"}, "2": {"a": "y", "b": "x"}, "3": {"a": "y"}}


@pytest.fixture
def read(tmp_path):
    def call(files, **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        return by_item(load_ratings([tmp_path / name for name in files], RaterReading(**options)))

    return call


def by_item(examples):
    ids = examples["id"] if "id" in examples else map(str, range(1, len(examples) + 1))
    rows = zip(ids, examples.prediction.to_list(), strict=True)
    return {item: {one["rater"]: one["label"] for one in ratings} for item, ratings in rows}


def lines(*records):
    return "\n".join(map(json.dumps, records))


def span(start, end, label):
    return {"start": start, "end": end, "label": label}


def task(number, text="", **results):
    work = [{"completed_by": {"email": who}, "result": marks} for who, marks in results.items()]
    return {"id": number, "data": {"text": text or f"t{number}"}, "annotations": work}


def choice(label, question="topic"):
    return {"type": "choices", "from_name": question, "value": {"choices": [label]}}


@pytest.mark.parametrize(
    "files",
    [
        {"r.csv": "item,rater,label\n1,a,x\n2,a,y\n3,a,y\n1,b,x\n2,b,x\n3,b,\n"},
        {"r.csv": "结果\n\n编号;标注员;标签\n1;a;x\n1;b; x\n\n2;a;y\n2;b;x\n3;a;y\n".encode("gbk")},
        {"r.tsv": "1\ta\tx\n1\tb\tx\n2\ta\ty\n2\tb\tx\n3\ta\ty\n"},
        {"r.csv": "id,text,a,b\n1,one,x,x\n2,two,y,x\n3,three,y,\n"},
        {"r.csv": "rater,1,2,3\na,x,y,y\nb,x,x,\n"},
        {"a.csv": "id,label\n1,x\n2,y\n3,y\n", "b.csv": "id,label\n2,x\n1,x\n"},
        {"a/done.csv": "id,label\n1,x\n2,y\n3,y\n", "b/done.csv": "id,label\n2,x\n1,x\n"},
        {"a.txt": "x\ny\ny\n", "b.jsonl": lines({"label": ["x"]}, {"label": ["x"]}, {"label": []})},
        {
            "r.json": json.dumps(
                [
                    task(1, a=[choice("x")], b=[choice("x")]),
                    task(2, a=[choice("y")], b=[choice("x")]),
                    task(3, a=[choice("y")], b=[]),
                ]
            )
        },
        {
            "r.jsonl": lines(
                *(
                    {
                        "id": item,
                        "text": item,
                        "annotations": [
                            {"label": label, "user": who} for who, label in marks.items()
                        ],
                    }
                    for item, marks in WANTED.items()
                )
            )
        },
    ],
)
def test_every_layout_gives_the_same_ratings(read, files):
    assert read(files) == WANTED


def test_cells_as_people_type_them(read):
    found = read({"r.csv": "id,a,b,c\n1,4分,４,4.0\n2,5, 5 ,N/A\n3,3,,3\n"})
    assert [list(one.values()) for one in found.values()] == [["4"] * 3, ["5"] * 2, ["3"] * 2]
    assert read({"r.csv": "id,a,b\n1,007,7\n2,NA,x\n"}) == {
        "1": {"a": "007", "b": "7"},
        "2": {"a": "NA", "b": "x"},
    }


def test_snorkels_minus_one_abstains_but_a_named_scales_does_not(read):
    matrix = load_ratings([np.array([[0, -1, 0], [1, 1, -1], [-1, -1, -1]])], RaterReading())
    assert by_item(matrix) == {"1": {"1": "0", "3": "0"}, "2": {"1": "1", "2": "1"}}
    assert read({"r.csv": "lf_a,lf_b\n-1,1\n0,0\n"})["1"] == {"lf_b": "1"}
    assert read({"r.csv": "id,a,b\n1,-1,1\n"})["1"] == {"a": "-1", "b": "1"}
    assert read({"r.csv": "id,a,b\n1,-1,1\n"}, missing=["-1"])["1"] == {"b": "1"}


def test_a_wide_tables_other_columns_are_no_raters(read):
    table = "id,domain,p,q,r\n1,law,x,x,y\n2,tax,y,y,y\n"
    assert list(read({"r.csv": table})["1"]) == ["p", "q", "r"]
    assert list(read({"r.csv": table}, raters=["p", "r"])["1"]) == ["p", "r"]


@pytest.mark.parametrize(
    "extra", ["最终标签", "仲裁", "是否一致", "平均分", "批次", "label", "Gold Label", "model_pred"]
)
def test_what_a_team_adds_beside_the_ratings_is_no_rater(read, extra):
    table = {"r.csv": f"序号,{extra},甲,乙\n1,1,1,0\n2,0,0,0\n"}
    assert list(read(table)["1"]) == ["甲", "乙"]
    assert list(read(table, raters=[extra, "乙"])["1"]) == [extra, "乙"]


@pytest.mark.parametrize(
    "header", ["label,label2,label3", "gold,rater_a", "lf_a_sum,lf_a_all,lf_b_sum,lf_b_all"]
)
def test_such_names_may_be_all_the_raters_there_are(read, header):
    names = header.split(",")
    assert list(read({"r.csv": f"{header}\n{','.join('1' * len(names))}\n"})["1"]) == names


def test_a_sheet_for_each_rater(tmp_path):
    with Workbook(path := tmp_path / "r.xlsx") as book:
        for rater, labels in {"a": "xyy", "b": "xx"}.items():
            sheet = book.add_worksheet(rater)
            for row, cells in enumerate([("id", "label"), *enumerate(labels, 1)]):
                sheet.write_row(row, 0, cells)
    assert by_item(load_ratings([path], RaterReading(sheet=["a", "b"]))) == WANTED


def test_several_labels_in_a_cell_agree_in_any_order(read):
    found = read({"r.csv": "id,a,b\n1,物流、价格,价格； 物流\n2,物流,价格、质量\n"})
    assert [len(set(one.values())) for one in found.values()] == [1, 2]


def test_a_clauses_number_is_no_quantity_unless_numbers_are_padded(read):
    assert read({"r.csv": "id,a,b\n1,1.10,1.1\n"}) == {"1": {"a": "1.10", "b": "1.1"}}
    assert read({"r.csv": "id,a,b\n1,1.10,1.1\n2,2.00,2\n"})["1"] == {"a": "1.1", "b": "1.1"}


@pytest.mark.parametrize("order", [(), ("4", "5")])
def test_a_label_that_is_always_typed_alike_can_stay_so(read, order):
    found = read({"r.csv": "id,a,b\n1,4分,4分\n2,5分,5\n"}, as_typed=True, order=order)
    assert found == {"1": {"a": "4分", "b": "4分"}, "2": {"a": "5", "b": "5"}}


def test_tags_compare_with_spans_only_if_each_stands_on_a_character(read):
    def files(text):
        return {
            "a.jsonl": lines({"text": text, "tags": ["O", "B-X"]}),
            "b.jsonl": lines({"text": text, "label": [[len(text) - 1, len(text), "X"]]}),
        }

    assert read(files("甲乙"))["1"] == {rater: [span(1, 2, "X")] for rater in "ab"}
    with pytest.raises(InputError, match="same tokens"):
        read(files("to X"))


@pytest.mark.parametrize("label", ["4", "好"])
def test_a_stroke_is_no_rating(read, label):
    found = read({"r.csv": f"id,a,b\n1,{label},/\n2,——,{label}\n"})
    assert found == {"1": {"a": label}, "2": {"b": label}}


@pytest.mark.parametrize("odd", ["7", "07", "+7", " 7", "x"])
def test_many_whole_numbers_are_still_text(read, odd):
    rows = "".join(f"{n},{n % 9}\n" for n in range(8, 1200))
    found = read({"a.csv": f"id,label\n{rows}{odd},07\n", "b.csv": f"id,label\n{rows}7,7\n"})
    assert found["1199"] == {"a": "2", "b": "2"}
    assert found[odd.strip()]["a"] == "07"
    assert ("a" in found["7"]) == (odd.strip() == "7")


def test_an_item_may_take_several_columns(read):
    table = {"r.csv": "id,system,rater,score\n1,old,a,1\n1,new,a,2\n"}
    with pytest.raises(
        InputError, match="line 3: item '1' is rated twice by 'a', as '1' and as '2'"
    ):
        read(table)
    assert read(table, item_column=["id", "system"]) == {
        "1 / old": {"a": "1"},
        "1 / new": {"a": "2"},
    }


def test_a_long_tables_fields_are_those_that_an_item_has_one_value_of(tmp_path):
    (path := tmp_path / "r.csv").write_text(
        "item,rater,label,region,seconds\n1,a,x,n,3\n2,a,x,s,4\n1,b,x,,5\n"
    )
    assert load_ratings([path], RaterReading()).fields.to_dicts() == [
        {"region": "n"},
        {"region": "s"},
    ]
    with pytest.raises(InputError, match="item '1' has more than one seconds"):
        load_ratings([path], RaterReading(fields=["seconds"]))


def test_a_stated_order_is_the_labels_order():
    examples = load_ratings([["差", "好"], ["好", "好"]], RaterReading(order=["差", "中", "好"]))
    assert examples.prediction.explode().struct.field("label").dtype == pl.Enum(["差", "中", "好"])


MARKED = {
    "1": {"a": [span(0, 2, "ORG")], "b": [span(0, 3, "ORG")]},
    "2": {"a": [], "b": [span(1, 2, "PER")]},
}


def labelled(start, end, label):
    return {
        "type": "labels",
        "from_name": "ner",
        "value": {"start": start, "end": end, "labels": [label]},
    }


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.jsonl": lines(
                {"id": 1, "text": "甲方乙", "label": [[0, 2, "ORG"]]},
                {"id": 2, "text": "丙丁", "label": []},
            ),
            "b.jsonl": lines(
                {
                    "id": 1,
                    "text": "甲方乙",
                    "entities": [{"start_offset": 0, "end_offset": 3, "label": "ORG"}],
                },
                {"id": 2, "text": "丙丁", "entities": [span(1, 2, "PER")]},
            ),
        },
        {
            "r.json": json.dumps(
                [
                    task(1, "甲方乙", a=[labelled(0, 2, "ORG")], b=[labelled(0, 3, "ORG")]),
                    task(2, "丙丁", a=[], b=[labelled(1, 2, "PER")]),
                ]
            )
        },
        {
            "r.csv": 'item,rater,label\n1,a,"[[0,2,""ORG""]]"\n1,b,"[[0,3,""ORG""]]"\n'
            '2,a,[]\n2,b,"[[1,2,""PER""]]"\n2,c,\n'
        },
        {
            "a.conll": "甲 B-ORG\n方 I-ORG\n乙 O\n\n丙 O\n丁 O\n",
            "b.conll": "甲 B-ORG\n方 I-ORG\n乙 I-ORG\n\n丙 O\n丁 B-PER\n",
        },
        {
            "a.jsonl": lines({"tags": ["B-ORG", "I-ORG", "O"]}, {"tags": ["O", "O"]}),
            "b.jsonl": lines({"tags": ["B-ORG", "M-ORG", "E-ORG"]}, {"tags": ["O", "S-PER"]}),
        },
        {
            "r.jsonl": lines(
                {"id": 1, "a": [[0, 2, "ORG"]], "b": [[0, 3, "ORG"]]},
                {"id": 2, "a": [], "b": [[1, 2, "PER"]]},
            )
        },
    ],
)
def test_every_layout_gives_the_same_spans(read, files):
    assert read(files) == MARKED


def test_spans_in_memory():
    given = {"a": [[(0, 2, "ORG")], []], "b": [[(0, 3, "ORG")], [(1, 2, "PER")]]}
    assert by_item(load_ratings([given], RaterReading())) == MARKED


def test_a_rater_who_found_no_entity_at_all_still_rated():
    given = {"a": [[(0, 2, "ORG")], []], "b": [[], []], "c": [["O", "O"], ["O"]]}
    found = by_item(load_ratings([given], RaterReading()))
    assert found["1"] == {"a": [span(0, 2, "ORG")], "b": [], "c": []}


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"r.csv": "id,a,b\n1,spam,Spam\n"}, {}, "differ only in case"),
        ({"r.csv": "id,a,b\n1,bad,god\n"}, {"order": ["bad", "good"]}, "Did you mean 'good'"),
        ({"r.csv": "item,rater,label\n1,,x\n"}, {}, "line 2: the rater is blank"),
        ({"r.csv": "item,rater,label\n"}, {}, "holds no ratings"),
        ({"r.csv": "id,a,b\n1,2,3\n2,4,4\nTotal,6,7\n"}, {}, "line 4: .* sums up"),
        ({"r.csv": "a,b\n" + "1,2\n" * 9 + "3,#DIV/0!\n"}, {}, "line 11: .* among numbers"),
        ({"r.csv": "id,label\n1,x\n"}, {}, "two raters"),
        ({"r.csv": "id,domain,label\n1,law,x\n"}, {}, "two raters"),
        ({"r.jsonl": lines({"entities": [[0, 1, "X"]], "relations": [{"id": 1}]})}, {}, "two rat"),
        ({"r.jsonl": lines({"a": [[0, 1, "X"]], "b": "x"})}, {}, "two raters"),
        ({"r.csv": "甲_流畅,甲_相关,乙_流畅,乙_相关\n1,2,1,2\n"}, {}, "several for each rater"),
        ({"r.csv": "标注人1,结果1,标注人2,结果2\n甲,x,乙,x\n"}, {}, "several for each rater"),
        (
            dict.fromkeys(["a.csv", "b.csv"], "id,标签,人工标注\n1,x,y\n2,y,x\n"),
            {},
            "more than one column could hold the labels: 标签, 人工标注",
        ),
        ({"a.txt": "x\ny\n", "b.txt": "x\n"}, {}, "has 1 row"),
        (
            {"a.csv": "id,text,label\n1,p,x\n", "b.csv": "id,text,label\n1,q,x\n"},
            {},
            "another text",
        ),
        (
            {"r.json": json.dumps([task(1, a=[choice("x"), choice("y", "tone")])])},
            {},
            "topic, tone",
        ),
        (
            {"a.jsonl": lines({"text": "ab", "label": [[0, 9, "X"]]}), "b.txt": "x"},
            {},
            "past the text",
        ),
        ({"a.jsonl": lines({"label": [[0, 1, "X"]]}), "b.txt": "x"}, {}, "files of one kind"),
        (
            {
                "a.jsonl": lines({"label": [[0, 1, "X"]]}),
                "b.jsonl": lines({"label": [[0, 1, "x"]]}),
            },
            {},
            "differ only in case",
        ),
        (
            {"a.jsonl": lines({"tags": ["B-X", "O"]}), "b.jsonl": lines({"tags": ["B-X"]})},
            {},
            "has 1 tags",
        ),
        (
            {"r.jsonl": lines({"a": ["N", "V", "N"], "b": ["N", "N", "V"]})},
            {},
            "row for each token",
        ),
    ],
)
def test_what_would_be_misread_is_refused(read, files, options, message):
    with pytest.raises(InputError, match=message):
        read(files, **options)
