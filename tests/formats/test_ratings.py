import pytest

from support.reading import read, said, write
from textgauge.core.errors import InputError


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["4分", "５", " 3 分", "4,5", "", "N/A", "−1"], [4, 5, 3, 4.5, None, None, -1]),
        (["1,250", "0,5", "1.000,5"], [1.25, 0.5, 1000.5]),
        (["1,250", "0.5", "1 000"], [1250, 0.5, 1000]),
        (["80%", "TRUE", "1e-2"], [0.8, 1, 0.01]),
        ([True, False], [1, 0]),
    ],
)
def test_numbers_as_people_type_them(cells, numbers):
    assert read("ratings", cells).prediction.to_list() == numbers


@pytest.mark.parametrize("cell", ["good", "1,250", "4/5", "inf", "3-4"])
def test_a_cell_that_is_not_plainly_a_number_is_named(cell):
    with pytest.raises(InputError, match=f"line 3: '{cell}'"):
        read("ratings", write("a.csv", f'id,score\na,1\nb,"{cell}"\n'))


@pytest.mark.parametrize("text", ["score\n4,5\n3,5\n", "id;评分\na;4,5\nb;3,5\n", "4,5\n3,5\n"])
def test_decimal_commas(text):
    assert read("ratings", write("a.txt", text)).prediction.to_list() == [4.5, 3.5]


def test_the_only_column_of_numbers_is_the_rating():
    assert read("ratings", write("a.csv", "盲码,摘要,流畅度\nK3,违约,５\n")).prediction[0] == 5
    write("b.jsonl", [{"id": 1, "judge": 5, "human": 4}, {"id": 2, "judge": 3, "human": None}])
    with pytest.raises(InputError, match="judge, human"):
        read("ratings", "b.jsonl")
    assert "1 example has no rating" in said(read("ratings", "b.jsonl", prediction_column="human"))


def test_a_row_of_totals_is_no_rating():
    with pytest.raises(InputError, match="line 4: the row '合计' sums up"):
        read("ratings", write("a.csv", "id,score\n1,4\n2,2\n合计,6\n"))
    assert len(read("ratings", write("a.csv", "criterion,score\noverall,4\noverall,2\n"))) == 2
