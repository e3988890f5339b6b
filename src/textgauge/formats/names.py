"""The usual names of columns, in English and Chinese, as `fold` spells them."""

import re
import unicodedata
from functools import lru_cache

_SPACERS = re.compile(r"[\s_\-.\ufeff\u200b]+")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column's name, less its case, width and spacing: ``Gold Label`` is ``goldlabel``."""
    return _SPACERS.sub("", unicodedata.normalize("NFKC", name).casefold())


def names(words: str) -> frozenset[str]:
    return frozenset(map(fold, words.split()))


# Where a part has several sets of names, an earlier set wins.
ID = (
    names("custom_id"),
    names("id _id 编号"),
    names("example_id sample_id item_id uid uuid guid 样本编号 样本id 数据编号"),
    names("qid question_id qas_id 问题编号"),
)
TEXT = (
    names("text 文本"),
    names("question 问题"),
    names("source src input sentence 原文 输入 句子"),
    names("prompt query user_input instruction content document article 内容 正文 提示词"),
)
PREDICTION = (
    names(
        "prediction predictions pred preds predict predicted y_pred predicted_label pred_label "
        "pred_labels predicted_labels prediction_label label_pred predicted_class pred_class "
        "prediction_text predicted_text predicted_answer pred_answer predicted_summary "
        "hypothesis hyp model_output model_answer model_prediction model_response system_output "
        "generated generated_text generated_summary generated_answer generation summary_text "
        "translation_text 预测 预测值 预测结果 预测标签 预测类别 预测答案 预测摘要 模型输出 "
        "模型预测 模型回答 模型答案 模型结果 模型摘要 生成 生成结果 生成文本 生成摘要 机器译文"
    ),
    names("output response completion candidate mt decoded 输出 回答 回复"),
)
REFERENCE = (
    names(
        "reference references ref refs gold golds gold_label gold_labels gold_answer gold_answers "
        "gold_summary gold_text y_true true true_label true_labels true_class label_true truth "
        "ground_truth ground_truths gt actual actual_label expected expected_output "
        "label_ids expected_answer reference_answer reference_summary reference_text "
        "reference_label 参考 参考答案 参考摘要 参考译文 参考标签 参考文本 标准答案 正确答案 "
        "真实 真实值 真实标签 真实类别 正确标签 实际 实际值 实际标签 金标 金标准 "
        "人工标签 人工标注"
    ),
    names("target targets tgt"),
)
NUMBERED_REFERENCE = re.compile(r"(reference|ref|参考|参考答案|参考摘要|参考译文)([0-9]+|[a-e])")
EITHER_LABEL = (names("label labels 标签"), names("class category cats intent 类别 分类 标注 意图"))
EITHER_TEXT = (
    names("label labels answer answers summary translation 标签 答案 摘要 译文"),
    names("highlights caption transcript transcription"),
)
"""Names that a reference file and a prediction file both use."""
SCORES = (
    names(
        "score scores probability probabilities prob probs proba y_score y_prob y_proba "
        "pred_score pred_prob pred_proba 得分 分数 概率 预测概率"
    ),
    names("confidence 置信度"),
)
RATING = (names("score rating 评分 得分 分数 打分"), names("value grade reward 分值"))
SUMMARY = names("total sum average avg mean overall 合计 总计 总分 平均 平均分 平均值 均值")
"""What people write beside the last row of a column of numbers."""

USUAL = frozenset().union(
    *ID, *TEXT, *PREDICTION, *REFERENCE, *EITHER_LABEL, *EITHER_TEXT, *SCORES, *RATING
)
