"""What raters read, in both languages."""

from textgauge.core.notes import Language, Note

# For each usual criterion: its title, its question, and its lowest, middle and top score.
CRITERIA = {
    "fluency": (
        Note("Fluency", "流畅性"),
        Note("Does it read as natural, correct language?", "语言是否通顺、自然、没有语病？"),
        Note("Hard to follow", "难以读懂"),
        Note("Clear, but awkward in places", "能读懂，但有不通顺之处"),
        Note("Natural, with no errors", "通顺自然，没有错误"),
    ),
    "relevance": (
        Note("Relevance", "相关性"),
        Note("Does it cover what matters, and only that?", "是否抓住了要点，且没有无关内容？"),
        Note("Misses the point", "偏离要点"),
        Note("Covers some of what matters", "只涵盖部分要点"),
        Note("Covers all that matters", "要点齐全，没有赘述"),
    ),
    "factuality": (
        Note("Factuality", "事实性"),
        Note("Is all that it says true to the input?", "所述内容是否都与原文相符？"),
        Note("A key fact is wrong or invented", "关键事实错误或属于编造"),
        Note("Only details are wrong", "仅细节有误"),
        Note("Every statement holds", "全部属实"),
    ),
}

_WORDS = {
    "code": ("Code", "盲码"),
    "source": ("Input", "原文"),
    "reference": ("Reference", "参考答案"),
    "output": ("Text to rate", "待评文本"),
    "comment": ("Comment", "备注"),
    "criterion": ("Criterion", "评分维度"),
    "agreed": ("Agreed score", "商定分数"),
    "empty": ("(no text)", "（无内容）"),
    "sheet": ("ratings", "评分"),
    "guide": ("Guide", "评分说明"),
    "title": ("Blind rating", "盲评"),
    "calibration": ("Calibration round", "校准轮"),
    "main": ("Main round", "正式轮"),
    "alone": (
        "Rate each text by itself, without conferring. A higher score is better.",
        "请独立为每条文本评分，不要相互讨论。分数越高越好。",
    ),
    "fill": (
        "Fill in the yellow cells and send this file back. You may sort and filter whole rows; "
        "leave the codes as they are.",
        "请填写黄色单元格，保存后发回本文件。可以整行排序或筛选，但请勿改动盲码。",
    ),
    "send": (
        "Your progress stays in this browser. When you are done, save the file and send it back.",
        "进度会保存在本浏览器中。完成后请点击“保存文件”，并将该文件发回。",
    ),
    "start": ("Start rating", "开始评分"),
    "save": ("Save file", "保存文件"),
    "load": ("Continue from a saved file", "从已保存的文件继续"),
    "previous": ("Previous", "上一条"),
    "next": ("Next", "下一条"),
    "item": ("Item {n} of {total}", "第 {n} 条，共 {total} 条"),
    "rated": ("{n} of {total} rated", "已完成 {n} / {total}"),
    "done": ("All rated. Save the file and send it back.", "已全部评完，请保存文件并发回。"),
    "saved": ("Saved as {file}. Send that file back.", "已保存为 {file}，请将该文件发回。"),
    "savedPart": ("Saved as {file}, with {n} left to rate.", "已保存为 {file}，还有 {n} 条未评。"),
    "wrongFile": ("That file was not saved from this page.", "该文件不是从本页面保存的。"),
    "noStorage": (
        "This browser will not keep your progress. Save the file before you close the page.",
        "此浏览器无法保存进度，关闭页面前请先保存文件。",
    ),
    "keyScore": ("score", "打分"),
    "keyCriterion": ("criterion", "切换维度"),
    "keyItem": ("item", "切换条目"),
    "keyUnrated": ("next unrated", "下一条未评"),
    "keyClear": ("clear", "清除"),
}


def words(language: Language) -> dict[str, str]:
    return {name: zh if language == "zh" else en for name, (en, zh) in _WORDS.items()}
