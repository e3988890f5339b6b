from importlib.resources import files

import polars as pl
import pytest

import textgauge as tg
from support.edited import examples_of
from support.texts import random_pairs
from textgauge.metrics.catalog import create, family

GENERATION = family("generation")
VERDICT = "被告拖欠电机货款且未及时提出质量异议，法院判令其支付余款及利息。"
NEWS = "The council closed the old bridge on Monday after engineers found cracks in two piers."


def diagnose(examples):
    return GENERATION.diagnose(examples, create("generation", "chrf"))


def marked(examples, spelling="bleu"):
    metric = create("generation", spelling).settle(examples)
    (passages,) = GENERATION.evidence(examples, metric)
    return [(p.role, p.text[m.start : m.end], m.kind) for p in passages for m in p.marks]


@pytest.mark.parametrize(
    ("prediction", "reference", "kinds"),
    [
        (None, VERDICT, ["empty"]),
        (" \n", VERDICT, ["empty"]),
        ("The court ordered the defendant to pay.", VERDICT, ["wrong_script"]),
        ("裁判所は被告に残りの代金を支払うよう命じました。", VERDICT, ["wrong_script"]),
        ("Совет закрыл старый мост в понедельник.", NEWS, ["wrong_script"]),
        ("请用皇家邮政寄出。", "请用 Royal Mail 寄出。", []),
        ("Joe Biden", ["乔·拜登", "Biden"], []),
        ("法院判令被告付款" + "，法院认为" * 5, VERDICT, ["repetitive"]),
        ("It closed. " + "and then " * 9, NEWS, ["repetitive"]),
        ("row your boat, " * 5, "row your boat, " * 4, []),
        ("被告拖欠电机货款且", VERDICT, ["cut_short"]),
        ("The council closed the", NEWS, ["cut_short"]),
        (f"{VERDICT}此外，双方还", VERDICT, ["cut_short"]),
        (VERDICT[:-1], VERDICT, []),
        ("The council closed the old bridge.", NEWS, []),
        ("The council closed the", [NEWS, "Council closed bridge"], []),
        ("The council closed 14", NEWS, ["cut_short", "invented_number"]),
    ],
)
def test_faults_of_form(prediction, reference, kinds):
    examples = examples_of("generation", [prediction], [reference])
    assert diagnose(examples).faults["kind"].to_list() == kinds


@pytest.mark.parametrize(
    ("source", "prediction", "invented"),
    [
        ("返还24300元", "返还24,300元，即2.43万元，约2.4万元，两万多元", []),
        ("返还两万四千三百元", "返还２４３００元", []),
        ("返还24300元", "返还2430元、3万元和二万五千元", ["2430", "3万", "二万五千元"]),
        ("判处五年", "判处三年", ["三年"]),
        ("二〇二〇年十月，增长百分之十五", "2020年10月，增长15%", []),
        ("请小心", "千万要小心，万一零件坏了，一定十分麻烦，一人一次", []),
        ("It cost $3.2 million on March 5.", "3月5日花了320万美元", []),
        ("It cost $3.2 million.", "花了32万美元", ["32万"]),
        ("Twenty-five ran 100 metres in 1998.", "25 ran 100m in '98.", []),
        ("1,234.5 tons on 1.5.2020", "1.234,5 Tonnen am 01.05.2020", []),
        ("It rose 3.14159%.", "It rose 3.14%, not 31.4% or 3.41%.", ["3.41", "31.4"]),
        ("The virus spread at three.", "1. COVID-19 spread.\n2. It was 15:00.", []),
    ],
)
def test_numbers_are_compared_by_value(source, prediction, invented):
    in_source = examples_of("generation", [prediction], ["…"], text=[source])
    in_reference = examples_of("generation", [prediction], [["…", source]], text=[None])
    for examples in (in_source, in_reference):
        faults = diagnose(examples).faults.filter(kind="invented_number")
        assert faults["spelt"].to_list() == invented


def test_a_number_of_another_example_is_no_support():
    examples = examples_of("generation", ["pay 70", "pay 80"], ["pay 80", "pay 80"])
    assert diagnose(examples).faults.select("row", "spelt").rows() == [(0, "70")]


def test_a_repair_mends_only_the_chosen_faults():
    examples = examples_of(
        "generation",
        ["fine", "He paid 45 of 145 in all.", "", "The council closed 14"],
        ["fine", "She paid 52 of 145.", NEWS, NEWS],
    )
    diagnosis = diagnose(examples)
    numbers = diagnosis.repair(diagnosis.faults.filter(kind="invented_number"))
    assert numbers.prediction.to_list() == ["He paid 52 of 145 in all.", "The council closed "]
    forms = diagnosis.repair(diagnosis.faults.filter(pl.col("kind") != "invented_number"))
    assert forms.prediction.to_list() == [NEWS, NEWS]


def test_evidence_marks_faults_and_differences_from_the_nearest_reference():
    examples = examples_of(
        "generation", ["He paid 45 of 145."], [["No.", "She paid 52 of 145."]], text=["Pay 52."]
    )
    assert marked(examples) == [
        ("reference", "She", "differs"),
        ("reference", "52", "differs"),
        ("prediction", "He", "differs"),
        ("prediction", "45", "invented_number"),
    ]
    looping = examples_of("generation", ["判令付款" + "，法院认为" * 4], ["判令付款，法院认为"])
    assert marked(looping, "cer") == [
        ("prediction", "，法院认为" * 3, "differs"),
        ("prediction", ("，法院认为" * 3)[1:], "repetitive"),
    ]


def test_bertscore_shows_its_own_token_matches(tmp_path):
    models = pytest.importorskip("support.models")
    models.tiny_model("bert").save_pretrained(tmp_path)
    models.tiny_tokenizer().save_pretrained(tmp_path)
    examples = examples_of("generation", ["old rain fell 7"], ["the train left"], text=["soup"])
    metric = create("generation", tg.metric("bertscore", model=str(tmp_path), layer=2))
    ((source, reference, prediction),) = GENERATION.evidence(examples, metric.settle(examples))
    assert source.text == "soup"
    assert reference.marks
    assert all(mark.label for mark in reference.marks)
    assert prediction.marks[-1].kind == "invented_number"


@pytest.mark.parametrize("spelling", ["bleu", "chrf", "rougeLsum", "ter", "exact_match"])
def test_marks_stay_inside_any_text(spelling):
    examples = examples_of("generation", *random_pairs(60, most_references=3))
    metric = create("generation", spelling).settle(examples)
    for passages in GENERATION.evidence(examples, metric):
        assert all(0 <= m.start < m.end <= len(p.text) for p in passages for m in p.marks)


def test_the_examples_new_summariser_invents_amounts_and_the_old_one_does_not():
    folder = files("textgauge") / "example" / "summaries"
    kinds = {}
    for system in ("old", "new"):
        run = tg.score(
            "generation", prediction=folder / f"{system}.jsonl", reference=folder / "gold.jsonl"
        )
        kinds[system] = dict(diagnose(run.counted.examples).faults["kind"].value_counts().rows())
    assert kinds == {
        "old": {"cut_short": 5, "repetitive": 3, "empty": 2, "wrong_script": 1},
        "new": {"invented_number": 11, "cut_short": 1},
    }
