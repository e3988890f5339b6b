"""The usual names of columns and keys in ranking data. Of several sets, an earlier one wins."""

from collections.abc import Mapping

from textgauge.formats.names import PREDICTION, REFERENCE, fold, names
from textgauge.formats.ranking.listing import Meaning

Names = tuple[frozenset[str], ...]

QUERY_ID: Names = (names("query_id qid q_id topic_id question_id 查询编号 查询id 问题编号 问题id"),)
QUERY: Names = (*QUERY_ID, names("query q 查询 查询词"), names("topic question id 问题 编号"))
DOCUMENT: Names = (
    names(
        "document_id doc_id docno did corpus_id passage_id pid chunk_id item_id product_id "
        "candidate_id case_id 文档编号 文档id 案例编号"
    ),
    names("document doc passage item 文档"),
)
VALUES: Mapping[str, Mapping[Meaning, Names]] = {
    "prediction": {
        "score": (
            names("score _score relevance_score rerank_score similarity sim 得分 分数 相似度"),
            names("prediction pred y_pred y_score 预测"),
        ),
        "distance": (names("distance _distance dist 距离"),),
        "rank": (names("rank ranking position 排名 排序 名次"),),
    },
    "reference": {
        "grade": (
            names(
                "grade relevance rel relevancy relevance_grade judgment judgement label "
                "相关度 相关性 相关等级 等级 标签"
            ),
            names("relevant is_relevant rating gain y_true reference 是否相关 标注"),
            names("score relevance_score 得分 分数"),
        )
    },
}
"""For each role, what a number beside a document may mean. An earlier meaning wins."""
LISTS: Mapping[str, Names] = {
    "prediction": (
        names(
            "retrieved_context_ids retrieved_ids retrieved_doc_ids retrieved_document_ids "
            "retrieved_chunk_ids ranked_ids predicted_ids"
        ),
        names("retrieved retrieved_docs retrieved_documents 检索结果 召回结果 召回文档"),
        PREDICTION[0],
        names("ranking ranked results hits doc_ids document_ids docs documents"),
        names("retrieved_contexts contexts"),
    ),
    "reference": (
        names(
            "reference_context_ids reference_ids reference_doc_ids relevant_ids relevant_doc_ids "
            "relevant_document_ids relevant_chunk_ids gold_ids gold_doc_ids expected_ids "
            "expected_doc_ids ground_truth_ids positive_ids"
        ),
        names("relevant relevant_docs relevant_documents gold_docs qrels judgments 相关文档"),
        names("reference_contexts positives positive_passages"),
        REFERENCE[0],
    ),
}
"""For each role, the columns that hold all of a query's documents in one cell."""

KNOWN = frozenset().union(
    *QUERY,
    *DOCUMENT,
    *(group for meanings in VALUES.values() for usual in meanings.values() for group in usual),
    *(group for usual in LISTS.values() for group in usual),
)


def is_among(name: object, usual: Names) -> bool:
    return any(fold(str(name)) in group for group in usual)
