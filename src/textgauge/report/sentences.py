"""What a light means, in plain words. Every form of the gate and the report says the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textgauge.core.notes import Language, Note
from textgauge.core.results import Score
from textgauge.project.file import Project, Target
from textgauge.project.gate import Judgement
from textgauge.project.lights import Check, Condition, Light, Standing
from textgauge.project.wording import capitalised, compose
from textgauge.report import numbers

if TYPE_CHECKING:
    from textgauge.project.review import Review

LIGHT_NAMES: Mapping[Light | None, Note] = {
    "red": Note("Missed", "未达标"),
    "amber": Note("Unclear", "待定"),
    "green": Note("Met", "达标"),
    None: Note("No target", "无目标"),
}
LIGHT_SIGNS: Mapping[Light | None, str] = {"red": "✗", "amber": "?", "green": "✓", None: "·"}
VERDICT_NAMES = {
    "better": Note("▲ better", "▲ 更好"),
    "worse": Note("▼ worse", "▼ 更差"),
    "inconclusive": Note("no clear change", "无明显差异"),
}
TASK_NAMES = {
    "classification": Note("classification", "文本分类"),
    "tagging": Note("tagging", "序列标注"),
    "ner": Note("entity recognition", "实体识别"),
    "qa": Note("question answering", "问答"),
    "generation": Note("generation", "文本生成"),
    "ranking": Note("ranking", "检索排序"),
    "perplexity": Note("language modelling", "语言建模"),
    "ratings": Note("ratings", "评分"),
}
ROLE_NAMES = {
    "input": Note("input", "输入"),
    "reference": Note("reference", "参考答案"),
    "prediction": Note("candidate", "新版"),
    "candidate": Note("candidate", "新版"),
    "baseline": Note("baseline", "基线"),
    "meta": Note("fields", "附加字段"),
}
COLUMN_NAMES = {
    "precision": Note("Precision", "精确率"),
    "recall": Note("Recall", "召回率"),
    "f1": Note("F1", "F1"),
}
UNDEFINED = Note("undefined", "无定义")


@dataclass(frozen=True, kw_only=True)
class Row:
    """A line of the dashboard, in one language."""

    light: Light | None
    evaluation: str
    metric: str
    standing: Standing
    check: Check | None
    status: str
    title: str
    subject: str
    """The evaluation's title, where the target has one of its own."""
    current: str
    interval: str
    baseline: str
    target: tuple[str, ...]
    sentence: str


def rows(judgement: Judgement, language: Language) -> list[Row]:
    """A row for each target, in the project file's order."""
    return [
        _row(judgement.project, c.target.evaluation, c.target.metric, c.standing, c, language)
        for c in judgement.checks
    ]


def dashboard(review: "Review", language: Language) -> list[Row]:
    """The targets, worst first; the headline of an evaluation with none; what people judged."""
    project, order = review.project, list(LIGHT_NAMES)
    found = rows(review.judgement, language)
    for name, examined in review.evaluations.items():
        targeted = {target.metric for target in project.targets_of(name)}
        for metric, standing in examined.measured.standings.items():
            is_lead = not targeted and metric == examined.measured.headline
            is_judged = (
                metric not in examined.measured.result.scores and standing.score.value is not None
            )
            if is_lead or (is_judged and metric not in targeted):
                found.append(_row(project, name, metric, standing, None, language))
    return sorted(found, key=lambda row: order.index(row.light))


def _row(
    project: Project,
    evaluation: str,
    metric: str,
    standing: Standing,
    check: Check | None,
    language: Language,
) -> Row:
    light = check.light if check else None
    before = standing.difference.baseline if standing.difference else None
    subject = project.title_of(evaluation)
    return Row(
        light=light,
        evaluation=evaluation,
        metric=metric,
        standing=standing,
        check=check,
        status=LIGHT_NAMES[light].text(language),
        title=((check and check.target.title) or subject).text(language),
        subject=subject.text(language) if check and check.target.title else "",
        current="–" if metric == "study" else value(standing.score, language),
        interval=numbers.interval_of(standing.score),
        baseline=value(before, language) if before else "",
        target=tuple(note.text(language) for note in _terms(check.target, standing.score))
        if check
        else (),
        sentence=capitalised(_sentence(check) if check else _change(standing)).text(language),
    )


def title(project: Project) -> Note:
    return project.title or Note("Evaluation report", "评测报告")


def value(score: Score, language: Language) -> str:
    return UNDEFINED.text(language) if score.value is None else numbers.value_of(score)


def places(score: Score) -> int:
    return numbers.decimals(score.scale, score.value)


def headline(judgement: Judgement) -> Note:
    counts = {"total": len(judgement.checks), "count": judgement.count(judgement.light or "green")}
    match judgement.light:
        case "red":
            return Note(
                "Not ready: {count} of {total:target|targets} missed",
                "未通过：{total} 项目标中 {count} 项未达标",
                **counts,
            )
        case "amber":
            return Note(
                "Too early to say: {count} of {total:target|targets} unclear",
                "尚无定论：{total} 项目标中 {count} 项待定",
                **counts,
            )
        case "green":
            return Note(
                "Passed: {count} of {total:target|targets} met",
                "通过：{total} 项目标全部达标",
                **counts,
            )
    return Note("No targets are set yet", "尚未设定目标")


def _terms(target: Target, score: Score) -> list[Note]:
    templates = {
        "at_least": ("≥ {bound}", "≥ {bound}"),
        "at_most": ("≤ {bound}", "≤ {bound}"),
        "max_drop": ("drop ≤ {bound}", "降幅 ≤ {bound}"),
    }
    if not score.higher_is_better:
        templates["max_drop"] = "rise ≤ {bound}", "升幅 ≤ {bound}"
    return [
        *(Note(*templates[rule], bound=_bound(bound)) for rule, bound in target.bounds.items()),
        *(Note("in each {field}", "每个 {field}", field=field) for field in target.each),
    ]


def _bound(bound: float) -> str:
    """As it was typed, but 0.80 for 0.8."""
    return f"{bound:.2f}" if 0 < bound < 1 and bound == round(bound, 2) else f"{bound:g}"


def _sentence(check: Check) -> Note:
    condition = check.decisive
    if condition.rule == "require_study":
        if condition.reason:
            return compose("Not yet: {why}.", "{why}。", why=condition.reason)
        return Note(
            "A finished study rated these very outputs.", "人工评测已完成，对象正是这些输出。"
        )
    finding = _finding(condition)
    if condition.field:
        return compose(
            "Where {field} is {stratum}: {finding}.",
            "在 {field} 为“{stratum}”的样本上，{finding}。",
            field=condition.field,
            stratum=condition.stratum,
            finding=finding,
        )
    if check.target.each and check.light == "green":
        finding = compose(
            "{finding}, in every stratum too", "{finding}，各分层也都满足", finding=finding
        )
    if condition.rule == "max_drop" or condition.needed or not check.standing.difference:
        return compose("{finding}.", "{finding}。", finding=finding)
    trend = _trend(check.standing)
    return compose("{finding}; {trend}.", "{finding}；{trend}。", finding=finding, trend=trend)


def _finding(condition: Condition) -> Note:
    if condition.reason:
        return compose("cannot be judged: {why}", "无法判定：{why}", why=condition.reason)
    standing, margin = condition.standing, condition.margin or 0.0
    gap = numbers.number(abs(margin), places(standing.score))
    drop = numbers.number(condition.bound - margin, places(standing.score))
    match condition.light, condition.rule == "max_drop":
        case "green", False:
            return Note("clears the target by {gap}", "已达标，余量 {gap}", gap=gap)
        case "red", False:
            return Note("misses the target by {gap}", "距目标还差 {gap}", gap=gap)
        case "green", True if margin >= condition.bound:
            return _trend(standing)
        case "green", True:
            return Note(
                "worse by {drop}, which is allowed",
                "比基线差 {drop}，在允许范围内",
                drop=drop,
            )
        case "red", True:
            return Note(
                "worse by {drop}, more than is allowed",
                "比基线差 {drop}，超出允许范围",
                drop=drop,
            )
        case "amber", True:
            doubt = Note(
                "may trail the baseline by more than is allowed", "尚不能排除退步超出允许范围"
            )
        case _:
            doubt = Note("too near the target to tell", "与目标太接近，尚难判断")
    if not condition.needed:
        return doubt
    return compose(
        "{doubt}; about {needed:,} examples would settle it",
        "{doubt}；约需 {needed:,} 条样本才能定论",
        doubt=doubt,
        needed=condition.needed,
    )


def _change(standing: Standing) -> Note:
    if standing.difference is None:
        return Note("There is no target or baseline to judge it by.", "没有可对照的目标或基线。")
    return compose("{trend}.", "{trend}。", trend=_trend(standing))


def _trend(standing: Standing) -> Note:
    difference = standing.difference
    if difference is None or difference.value is None or difference.verdict == "inconclusive":
        return Note("no clear change from the baseline", "与基线无明显差异")
    size = numbers.number(abs(difference.value), places(standing.score))
    if difference.verdict == "better":
        return Note("beats the baseline by {size}", "比基线好 {size}", size=size)
    return Note("trails the baseline by {size}", "比基线差 {size}", size=size)
