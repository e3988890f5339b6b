import polars as pl
import pytest

from support.traffic import queries
from textgauge.testset.duplicates import Likeness, bare


def is_near(text, other):
    return Likeness().near_any(bare(pl.Series([text])), bare(pl.Series([*queries(50), other])))[0]


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("怎么退款", "怎么退款啊？"),
        ("我的快递到哪里了", "请问我的快递到哪里了"),
        ("为什么我的账号不能登录了", "为什么我的帐号不能登录了"),
        ("ＶＩＰ 怎么取消😀", "vip怎么取消"),
        ("订单202701040001还没发货", "订单998877665544还没发货"),
        ("How do I cancel my order?", "how do i cancel my order please"),
        ("how do i cancel my subscription", "how do i cancel my subscripton"),
    ],
)
def test_near_duplicates(text, other):
    assert is_near(text, other)
    assert is_near(other, text)


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("怎么退款", "怎么退货"),
        ("如何开通会员", "如何取消会员"),
        ("how do i cancel my order", "how do i change my order"),
        ("👍", "👎"),
    ],
)
def test_different_questions(text, other):
    assert not is_near(text, other)


def test_long_texts_are_judged_whole():
    [start, middle, other, end] = queries(4, seed=1, length=400)
    assert is_near(start + middle + end, start + middle[:-40] + end)
    assert not is_near(start + middle + end, start + other + end)


def test_the_first_of_a_kind_stays():
    texts = bare(pl.Series(["我要申请退款", "查一下物流", "我要申请退款啊", "查一下物流吧"]))
    assert Likeness().near_earlier(texts).tolist() == [False, False, True, True]
    assert not Likeness(1).near_earlier(texts).any()
