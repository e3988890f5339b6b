"""Pre-annotations go into the real tools, and their exports come back as references.

Each tool runs from an environment of its own, which a variable names; see docs/annotation.md.
"""

import io
import os
import secrets
import subprocess
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import textgauge as tg
from support.annotations import jsonl
from support.services import eventually, free_ports, running

httpx = pytest.importorskip("httpx", reason="httpx is not installed")

TEXTS = {"007": "😀张三在北京", "b": '<b>"R&D"</b>\n=1+1', "c": "没有实体"}
ANSWERS = {
    "classification": ["退款", "R&D <1>", "退款"],
    "ner": [[[1, 3, "人名"], [4, 6, "地名"]], [[4, 7, "R&D <1>"]], []],
    "generation": ["你好", "two\nlines", "=A1"],
}
METRICS = {"classification": "accuracy", "ner": "micro_f1", "generation": "exact_match"}
LEAST_CONFIDENT_FIRST = [("b", 0.6), ("c", 0.7), ("007", 0.9)]


def programs(variable):
    return Path(os.environ.get(variable) or pytest.skip(f"{variable} is not set")) / "bin"


@contextmanager
def client(port, **options):
    url, hooks = f"http://127.0.0.1:{port}", {"response": [httpx.Response.raise_for_status]}
    with httpx.Client(
        base_url=url, event_hooks=hooks, trust_env=False, timeout=60, **options
    ) as one:
        yield one


def preannotated(task, path):
    rows = zip(TEXTS.items(), ANSWERS[task], [0.9, 0.6, 0.7], ["北", None, "南"], strict=True)
    predictions = path.with_name("predictions.jsonl")
    content = jsonl(
        {"id": name, "text": text, "prediction": answer, "confidence": sure}
        | ({"region": region} if region else {})
        for (name, text), answer, sure, region in rows
    )
    predictions.write_text(content, encoding="utf-8")
    tg.preannotate(task, predictions, path)
    return predictions


def check_export(task, predictions, export):
    run = tg.score(task, prediction=predictions, reference=export, metrics=METRICS[task])
    assert (run.n, run[METRICS[task]].value) == (3, 1)


@pytest.fixture(scope="module")
def label_studio(tmp_path_factory):
    program, [port] = programs("TEXTGAUGE_TEST_LABEL_STUDIO") / "label-studio", free_ports(1)
    token, folder = secrets.token_hex(16), tmp_path_factory.mktemp("label-studio")
    environment = os.environ | {
        "LABEL_STUDIO_BASE_DATA_DIR": str(folder),
        "XDG_CONFIG_HOME": str(folder),
        "COLLECT_ANALYTICS": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "LATEST_VERSION_CHECK": "false",
        "FEATURE_FLAGS_OFFLINE": "true",
    }
    options = (
        f"start --no-browser --internal-host 127.0.0.1 --port {port} --username t@example.com "
        f"--password {token} --user-token {token} --enable-legacy-api-token"
    )
    with (
        running([program, *options.split()], port, seconds=600, env=environment),
        client(port, headers={"Authorization": f"Token {token}"}) as server,
    ):
        yield server


@pytest.mark.parametrize("task", ANSWERS)
def test_label_studio(label_studio, task, tmp_path):
    predictions = preannotated(task, tasks := tmp_path / "tasks.json")
    layout = tasks.with_suffix(".xml").read_text(encoding="utf-8")
    project = label_studio.post(
        "/api/projects/", json={"title": task, "label_config": layout}
    ).json()
    home = f"/api/projects/{project['id']}"
    label_studio.post(f"{home}/import", files={"file": (tasks.name, tasks.read_bytes())})

    stored = label_studio.get("/api/predictions/", params={"project": project["id"]}).json()
    stored.sort(key=lambda one: one["task"])
    ids = [label_studio.get(f"/api/tasks/{one['task']}/").json()["data"]["id"] for one in stored]
    assert [
        (name, one["score"]) for name, one in zip(ids, stored, strict=True)
    ] == LEAST_CONFIDENT_FIRST
    # The import accepts a mark that the layout cannot show.
    controls = project["parsed_label_config"]
    for mark in (mark for one in stored for mark in one["result"]):
        control = controls[mark["from_name"]]
        assert (control["type"].lower(), control["to_name"]) == (mark["type"], [mark["to_name"]])
        assert set(mark["value"].get(mark["type"], ())) <= set(control["labels"])

    for one in stored:
        label_studio.post(f"/api/tasks/{one['task']}/annotations/", json={"result": one["result"]})
    export = tmp_path / "export.json"
    export.write_bytes(label_studio.get(f"{home}/export", params={"exportType": "JSON"}).content)
    check_export(task, predictions, export)


@pytest.fixture(scope="module")
def doccano(tmp_path_factory):
    folder, [port] = programs("TEXTGAUGE_TEST_DOCCANO"), free_ports(1)
    home, password = tmp_path_factory.mktemp("doccano"), secrets.token_hex(16)
    environment = os.environ | {
        "DOCCANO_HOME": str(home),
        "STANDALONE": "True",
        "DJANGO_SETTINGS_MODULE": "config.settings.production",
        "DATABASE_URL": f"sqlite:///{home}/db.sqlite3",
        "MEDIA_ROOT": f"{home}/media",
    }
    for step in (
        "init",
        f"createuser --username admin --password {password} --email t@example.com",
    ):
        subprocess.run([folder / "doccano", *step.split()], env=environment, check=True)
    [backend] = folder.parent.glob("lib/*/site-packages/backend")
    # Doccano's own webserver command listens on every interface.
    web = [folder / "gunicorn", "--chdir", backend, "--bind", f"127.0.0.1:{port}", "config.wsgi"]
    with (
        subprocess.Popen(
            [folder / "doccano", "task", "--concurrency", "1"], env=environment
        ) as worker,
    ):
        try:
            with running(web, port, env=environment), client(port) as server:
                server.post("/v1/auth/login/", json={"username": "admin", "password": password})
                server.headers["X-CSRFToken"] = server.cookies["csrftoken"]
                yield server
        finally:
            worker.terminate()


@pytest.mark.parametrize(
    ("task", "kind", "resource"),
    [
        ("classification", "DocumentClassification", "TextClassificationProject"),
        ("ner", "SequenceLabeling", "SequenceLabelingProject"),
        ("generation", "Seq2seq", "Seq2seqProject"),
    ],
)
def test_doccano(doccano, task, kind, resource, tmp_path):
    def finished(reply):
        status = f"/v1/tasks/status/{reply.json()['task_id']}"
        eventually(lambda: doccano.get(status).json()["ready"])
        return doccano.get(status).json()

    predictions = preannotated(task, rows := tmp_path / "rows.jsonl")
    about = {"name": task, "description": task, "project_type": kind, "resourcetype": resource}
    home = f"/v1/projects/{doccano.post('/v1/projects', json=about).json()['id']}"
    upload = doccano.post("/v1/fp/process/", files={"filepond": (rows.name, rows.read_bytes())})
    how = {"format": "JSONL", "task": kind, "column_data": "text", "column_label": "label"}
    imported = finished(doccano.post(f"{home}/upload", json=how | {"uploadIds": [upload.text]}))
    assert (imported["error"], imported["result"]) == (None, {"error": []})

    stored = doccano.get(f"{home}/examples").json()["results"]
    assert [
        (one["meta"]["id"], one["meta"]["confidence"]) for one in stored
    ] == LEAST_CONFIDENT_FIRST

    finished(asked := doccano.post(f"{home}/download", json={"format": "JSONL"}))
    archive = doccano.get(f"{home}/download", params={"taskId": asked.json()["task_id"]})
    export = tmp_path / "export.jsonl"
    export.write_bytes(zipfile.ZipFile(io.BytesIO(archive.content)).read("admin.jsonl"))
    check_export(task, predictions, export)
