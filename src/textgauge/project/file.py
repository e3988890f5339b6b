"""The project file, textgauge.toml."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
    model_validator,
)

from textgauge.core.errors import InputError, suggest
from textgauge.core.notes import Language, Note
from textgauge.core.tasks import ScoredTask, scored_task
from textgauge.formats.request import Reading
from textgauge.formats.source import Source
from textgauge.inference.settings import Inference
from textgauge.project.wording import verbatim

USUAL_NAME = "textgauge.toml"


def _words(given: object) -> Note:
    match given:
        case str():
            return verbatim(given)
        case {"en": str(en), "zh": str(zh), **others} if not others:
            return verbatim(en, zh)
    raise InputError("this is not text", 'Give "words", or { en = "words", zh = "文字" }.')


def _address(given: str) -> str:
    """No list, whose parts might be dropped, and no line break, plain or encoded."""
    if given.count("@") != 1 or re.search(r"[,;\r\n]|=\?", given):
        remedy = 'Write each as in ["a@example.com", "Name <b@example.com>"], with no comma in it.'
        raise InputError(f"{given!r} is not one address", remedy)
    return given


_OR_ONE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
Several = Annotated[tuple[str, ...], _OR_ONE]
Words = Annotated[InstanceOf[Note], BeforeValidator(_words)]
Address = Annotated[str, AfterValidator(_address)]
Bound = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
    groups: ClassVar[Mapping[str, type[Any]]] = {}
    """Fields that are dataclasses, whose own fields the file gives as plain keys."""

    @classmethod
    def known_keys(cls) -> list[str]:
        own = [
            field.alias or name
            for name, field in cls.model_fields.items()
            if name not in cls.groups and not field.exclude
        ]
        return own + [field.name for kind in cls.groups.values() for field in fields(kind)]

    @model_validator(mode="before")
    @classmethod
    def _sort_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        known = cls.known_keys()
        for key in given:
            if key not in known:
                nearest = suggest("candidate" if key == "prediction" else key, known)
                raise InputError(f"there is no key {key!r}", _home_of(key) + nearest)
        return given | {
            name: {field.name: given[field.name] for field in fields(kind) if field.name in given}
            for name, kind in cls.groups.items()
        }


class Evaluation(_Table):
    groups = {"reading": Reading, "inference": Inference}

    task: Annotated[ScoredTask, BeforeValidator(lambda name: scored_task(str(name)))]
    candidate: str = Field(min_length=1)
    baseline: str | None = None
    reference: Several = ()
    meta: str | None = None
    metrics: Several = ()
    by: Several = ()
    unit: str | None = None
    min_units: int = Field(500, ge=1)
    title: Words | None = None
    owner: Words | None = None
    study: str | None = None
    require_study: bool = False
    spot_check: str | None = None
    traffic: str | None = None
    """A log of recent queries, against which a frozen test set may prove stale."""
    reading: Reading
    inference: Inference

    @model_validator(mode="after")
    def _has_its_study(self) -> Self:
        if self.require_study and not self.study:
            raise InputError("require_study needs a study", 'Add study = "FOLDER".')
        if self.study and self.inference.confidence != Inference.confidence:
            raise InputError("a study's intervals are at 95%", "Leave out confidence.")
        if self.study and self.task not in {"generation", "qa"}:
            raise InputError("a study rates generated text", "Use spot_check for this task.")
        return self


class Target(_Table):
    evaluation: str
    metric: str
    at_least: Bound | None = None
    at_most: Bound | None = None
    max_drop: Annotated[Bound, Field(ge=0)] | None = None
    each: Several = ()
    """Fields in each of whose strata the target must hold too."""
    decide: Literal["interval", "value"] = "interval"
    title: Words | None = None
    owner: Words | None = None

    @property
    def bounds(self) -> dict[str, float]:
        given = {"at_least": self.at_least, "at_most": self.at_most, "max_drop": self.max_drop}
        return {rule: bound for rule, bound in given.items() if bound is not None}

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not self.bounds:
            raise InputError("it has no bound", "Give at_least, at_most or max_drop.")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise InputError("at_least is above at_most", "No score could meet both.")
        return self


class OwnAction(_Table):
    """An action of the team's own or, with an `id`, their changes to a proposed one."""

    id: str | None = None
    title: Words | None = None
    owner: Words | None = None
    due: date | None = None
    done: bool = False
    evaluation: str | None = None
    metric: str | None = None
    at_least: Bound | None = None
    at_most: Bound | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.title or self.id):
            raise InputError("it has no title", "Give one, or the id of an action in the report.")
        bounds = [bound for bound in (self.at_least, self.at_most) if bound is not None]
        goal = [self.evaluation is not None, self.metric is not None, len(bounds) == 1]
        if (any(goal) or bounds) and not all(goal):
            raise InputError(
                "its goal is unclear", "Give evaluation, metric, and one of at_least and at_most."
            )
        return self


class Mail(_Table):
    to: Annotated[tuple[Address, ...], _OR_ONE] = Field(min_length=1)
    sender: Address = Field(alias="from")
    host: str
    port: int | None = Field(None, ge=1, le=65535)
    security: Literal["starttls", "tls"] = "starttls"


class Project(_Table):
    path: Path = Field(Path(USUAL_NAME), exclude=True)
    title: Words | None = None
    note: Words | None = None
    language: Language = "en"
    owner: Words | None = None
    due_days: int = Field(14, ge=1, le=3650)
    evaluations: dict[str, Evaluation] = Field(alias="evaluation", min_length=1)
    targets: tuple[Target, ...] = Field((), alias="target")
    actions: tuple[OwnAction, ...] = Field((), alias="action")
    mail: Mail | None = None

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def entries(self) -> list[Target | OwnAction]:
        return [*self.targets, *self.actions]

    def locate(self, given: str) -> str:
        """A path of the file, as seen from the current folder."""
        return given if given.startswith("~") else str(self.folder / given)

    def targets_of(self, evaluation: str) -> list[Target]:
        return [target for target in self.targets if target.evaluation == evaluation]

    def title_of(self, evaluation: str) -> Note:
        return self.evaluations[evaluation].title or verbatim(evaluation)

    def error(self, place: str | Target | OwnAction, problem: str, remedy: str) -> InputError:
        """An error in one of the file's tables. A name stands for its evaluation."""
        if isinstance(place, str):
            return InputError(f"[evaluation.{place}]: {problem}", remedy, file=self.path)
        key, entries = (
            ("target", self.targets) if isinstance(place, Target) else ("action", self.actions)
        )
        where = _table_at((key, entries.index(place)))
        return InputError(f"{where}: {problem}", remedy, file=self.path)


def project_path(given: str | PathLike[str]) -> Path:
    return Path(given, USUAL_NAME) if Path(given).is_dir() else Path(given)


def read_project(given: str | PathLike[str]) -> Project:
    path = project_path(given)
    if not path.exists():
        raise InputError("there is no such project file", "textgauge init writes one.", file=path)
    try:
        project = Project.model_validate(tomllib.loads(Source(path).read().decode()))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = (
            "Give each key a value, write paths with /, and put text in straight quotes,"
            ' as in task = "ner" and [evaluation."条款"].'
        )
        raise InputError(f"this is not valid TOML: {error}", remedy, file=path) from None
    except ValidationError as error:
        raise _explained(error, path) from None
    project = project.model_copy(update={"path": path})
    _check_names(project)
    return project


def _check_names(project: Project) -> None:
    for entry in project.entries:
        if (name := entry.evaluation) is not None and name not in project.evaluations:
            remedy = suggest(name, project.evaluations)
            raise project.error(entry, f"there is no evaluation {name!r}", remedy)
    for target in project.targets:
        if target.max_drop is not None and not project.evaluations[target.evaluation].baseline:
            remedy = f"Add baseline to [evaluation.{target.evaluation}]."
            raise project.error(target, "max_drop needs a baseline", remedy)


def _home_of(key: str) -> str:
    """A key falls into the table above it, so one forgotten heading misplaces several."""
    homes: dict[str, type[_Table]] = {
        "under [[target]]": Target,
        "under [evaluation.NAME]": Evaluation,
        "at the top, before any table": Project,
    }
    places = (place for place, table in homes.items() if key in table.known_keys())
    return next((f"It belongs {place}. " for place in places), "")


def _explained(error: ValidationError, path: Path) -> InputError:
    fault = error.errors()[0]
    inner = [part for part in fault["loc"][2:] if part in Evaluation.groups]
    place = [part for part in fault["loc"] if part not in inner]
    depth = {"evaluation": 2, "target": 2, "action": 2, "mail": 1}.get(str(place and place[0]), 0)
    depth *= len(place) >= depth
    table, key = _table_at(place[:depth]), str(next(iter(place[depth:]), ""))
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        problem, remedy = ": ".join(filter(None, [key, cause.problem])), cause.remedy
    elif key in {"target", "action"}:
        problem, remedy = f"{key} is not a list", f"Start each one with [[{key}]]."
    elif key == "evaluation" or not key:
        problem, remedy = "a table is expected", "Start each evaluation with [evaluation.NAME]."
    elif fault["type"] == "missing":
        problem, remedy = f"{key} is missing", "Add it."
    else:
        problem, remedy = f"{key} cannot be {fault['input']!r}", f"{fault['msg']}."
    return InputError(": ".join(filter(None, [table, problem])), remedy, file=path)


def _table_at(place: Sequence[str | int]) -> str:
    match place:
        case [key, int(position)]:
            return f"[[{key}]] number {position + 1}"
    return f"[{'.'.join(map(str, place))}]" if place else ""
