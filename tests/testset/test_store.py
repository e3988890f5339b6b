import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import textgauge as tg
from support.traffic import labelled, queries, run_killed

GOLD = "id,label\n1,a\n2,b\n"


def test_a_version_never_changes(cli):
    assert cli("testset", "release", "set", "v1", "g.csv", files={"g.csv": GOLD}).status == 0
    before = Path("set/manifest.json").read_bytes()
    again = cli("testset", "release", "set", "v1", "g.csv", files={"g.csv": GOLD + "3,a\n"})
    assert (again.status, "never changes" in again.err) == (2, True)
    assert Path("set/manifest.json").read_bytes() == before
    assert cli("testset", "verify", "set", "--json").json["versions"] == ["v1"]


@pytest.mark.parametrize("name", ["", "latest", "LATEST", "../v1", "a@b", "v1:x", "v" * 51])
def test_a_name_must_be_fit_for_an_address(kept, name):
    with pytest.raises(tg.InputError, match="cannot be called"):
        kept.release(name, ["a"])


@pytest.mark.parametrize(
    "content", ["", "id,label\n", "id,label\n1,a\n1,b\n", "id,label\n1,\n2,a\n"]
)
def test_a_bad_file_is_not_frozen(cli, content):
    assert cli("testset", "release", "set", "v1", "g.csv", files={"g.csv": content}).status == 2
    assert not Path("set/manifest.json").exists()


def relabel(table, manifest):
    pl.read_parquet(table).with_columns(label=pl.lit("a")).write_parquet(table)


DAMAGE = {
    "relabelled": relabel,
    "cut short": lambda table, _: table.write_bytes(table.read_bytes()[:-1]),
    "deleted": lambda table, _: table.unlink(),
    "renamed": lambda _, manifest: manifest.write_text(manifest.read_text().replace("null", '"x"')),
    "manifest cut short": lambda _, manifest: manifest.write_text(manifest.read_text()[:-9]),
    "manifest emptied": lambda _, manifest: manifest.write_text("[]"),
    "manifest deleted": lambda _, manifest: manifest.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_found_and_never_scored(cli, damage):
    cli("testset", "release", "set", "v1", "g.csv", files={"g.csv": GOLD})
    DAMAGE[damage](next(Path("set").rglob("*.parquet")), Path("set/manifest.json"))
    assert cli("testset", "verify", "set").status == 2
    assert cli("score", "classification", "g.csv", "-r", "set@v1").status == 2


def test_line_endings_that_git_rewrites_are_no_damage(kept):
    kept.release("v1", ["a", "b"])
    manifest = Path("set/manifest.json")
    manifest.write_bytes(manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert kept.verify().versions == ("v1",)


def test_a_message_in_another_encoding_is_kept(kept):
    message = "一月".encode("gbk").decode(errors="surrogateescape")
    kept.release("v1", ["a"], message=message)
    assert kept.list().versions[0].message == message


def test_a_newer_format_is_refused_as_such(kept):
    Path("set").mkdir()
    Path("set/manifest.json").write_text('{"format": 2}')
    with pytest.raises(tg.InputError, match=r"format 2.*Upgrade"):
        kept.release("v1", ["a"])


def test_the_hash_is_as_documented_whatever_the_files_format(kept):
    def sha256(value):
        text = json.dumps(value, sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(text.encode()).hexdigest()

    Path("g.csv").write_text("id,label\n1,好\n")
    Path("g.jsonl").write_text('{"label": "好", "id": "1"}\n')
    expected = sha256({"core": {"id": sha256(["1"]), "label": sha256(["好"])}})
    assert kept.release("v1", "g.csv").version.hash == expected
    assert kept.release("v2", "g.jsonl").version.hash == expected


def test_a_folder_in_format_1_still_opens(kept):
    shutil.copytree(Path(__file__).with_name("format1"), "set")
    assert kept.verify().versions == ("v1", "v2")
    answers = {"1": "a", "2": "a", "3": "a"}
    scores = [
        tg.score("classification", prediction=answers, reference=f"set@{version}")["accuracy"].value
        for version in ("v1", "v2", "v2:regression")
    ]
    assert scores == pytest.approx([2 / 3, 1 / 2, 1])
    assert kept.age(date="2027-01-02").unsolved == ("2",)


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_a_killed_release_leaves_the_old_state_or_the_new(kept, renames):
    kept.release("v1", labelled(queries(5)))
    labelled(queries(9)).write_csv("g.csv")
    run_killed(renames, "testset", "release", "set", "v2", "g.csv")
    assert kept.verify().versions == (("v1", "v2") if renames == 2 else ("v1",))
    kept.release("v3", "g.csv")
    assert kept.verify().unlisted == ()


def test_concurrent_releases_lose_nothing_and_share_no_name(kept):
    texts = queries(7)
    kept.release("v0", labelled(texts[:1]))

    def release(at):
        try:
            return kept.release(f"v{min(at, 5)}", labelled([texts[at]], at), add=True)
        except tg.InputError:
            return None

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(release, range(1, 7))).count(None) == 1
    versions = kept.list().versions
    assert [v.parent for v in versions[1:]] == [v.name for v in versions[:-1]]
    assert len(kept.cases()) == len(kept.verify().versions) == 6
