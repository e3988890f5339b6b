import json
import subprocess
import sys

import pytest

import textgauge as tg
from support.models import DISTILGPT2, sentences, tiny_model, tiny_tokenizer, torch, transformers
from textgauge.core.errors import InputError
from textgauge.metrics.neural import loading

CAUSAL = "AutoModelForCausalLM"
TEXTS = sentences(40)


def score(name="perplexity", **options):
    run = tg.score("perplexity", prediction=TEXTS, metrics=[tg.metric(name, **options)])
    return next(iter(run.scores.values()))


@pytest.fixture
def folder(tmp_path):
    tiny_model("gpt2", CAUSAL).save_pretrained(tmp_path)
    tiny_tokenizer().save_pretrained(tmp_path)
    return tmp_path


def test_a_folder_and_a_loaded_model_agree(folder):
    saved = score(model=folder)
    loaded = score(model=transformers.AutoModelForCausalLM.from_pretrained(folder))
    assert (saved.value, saved.signature) == (loaded.value, loaded.signature)


def test_loading_is_silent(folder, capfd):
    capfd.readouterr()
    score(model=folder)
    assert capfd.readouterr() == ("", "")


def test_the_command_ends_silently(folder):
    words = ["score", "perplexity", "-", "-m", f"perplexity(model={folder})"]
    command = [sys.executable, "-m", "textgauge", *words]
    done = subprocess.run(command, input="\n".join(TEXTS), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_folder_saved_again_is_loaded_again(folder):
    before = score(model=folder)
    tiny_model("gpt2", CAUSAL, seed=1).save_pretrained(folder)
    after = score(model=folder)
    assert before.value != after.value
    assert before.signature != after.signature


def test_a_downloaded_model_needs_no_hub(monkeypatch):
    expected = score(model=DISTILGPT2, window=8, stride=8).value
    loading._load_saved.cache_clear()
    loading._load_tokenizer.cache_clear()
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("the hub was called"))
    assert score(model="distilgpt2", window=8, stride=8).value == expected


def test_a_first_use_downloads_the_tokenizer_too(folder, monkeypatch):
    def hub(_name, local_files_only=False, **_):
        return transformers.BertTokenizer() if local_files_only else tiny_tokenizer()

    expected = score(model=folder).value
    monkeypatch.setattr(transformers.AutoTokenizer, "from_pretrained", hub)
    assert score(model=folder, tokenizer="team/tokenizer").value == expected


def test_a_lent_model_is_left_as_it_was():
    model, tokenizer = tiny_model("bert", "AutoModelForMaskedLM").train(), tiny_tokenizer()
    layers = str(model)
    metric = tg.metric("bertscore", model=model, tokenizer=tokenizer, layer=1)
    tg.score("generation", prediction=TEXTS, reference=TEXTS[::-1], metrics=[metric])
    values = {score("pseudo_perplexity", model=model, tokenizer=tokenizer).value for _ in range(2)}
    assert len(values) == 1
    assert str(model) == layers
    assert all(module.training for module in model.modules())
    model(torch.tensor([[2, 5, 3]])).logits[0, 2].sum().backward()


def test_remote_code_is_not_run(folder):
    (folder / "own.py").write_text("raise SystemExit('it ran')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="trust_remote_code=true"):
        score(model=folder)


@pytest.mark.parametrize(
    ("files", "damage", "message"),
    [
        ("config.json", None, "cannot be loaded"),
        ("model.safetensors", None, "cannot be loaded"),
        ("model.safetensors", b"half a file", "cannot be loaded"),
        ("tokenizer*", None, "tokenizer"),
    ],
)
def test_a_damaged_folder_is_bad_input(folder, files, damage, message):
    for file in folder.glob(files):
        file.write_bytes(damage) if damage else file.unlink()
    with pytest.raises(InputError, match=message):
        score(model=folder)


def test_a_checkpoint_with_no_head_is_refused(tmp_path):
    tiny_model("bert").save_pretrained(tmp_path)
    tiny_tokenizer().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="scores would be random"):
        score("pseudo_perplexity", model=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "./nowhere"}, "no model folder"),
        ({"model": 7}, "cannot be a int"),
        ({"device": "abacus"}, "no device"),
        ({"window": 33}, "window=32"),
        ({"window": 2}, "8 or more"),
        ({"stride": 33}, "1 to 32"),
    ],
)
def test_bad_options(folder, options, message):
    with pytest.raises(InputError, match=message):
        score(**{"model": folder} | options)


def test_a_loaded_model_is_never_converted():
    with pytest.raises(InputError, match="runs as it is"):
        score(model=tiny_model("gpt2", CAUSAL), tokenizer=tiny_tokenizer(), precision="bfloat16")


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS backend out of memory")],
)
def test_running_out_of_memory_shrinks_the_batch(error):
    model, tokenizer, failures = tiny_model("gpt2", CAUSAL), tiny_tokenizer(), []
    expected = score(model=model, tokenizer=tokenizer).value
    limit = 40

    def allocate(_module, given):
        if given[0].numel() > limit:
            failures.append(given[0].numel())
            raise error

    model.transformer.wte.register_forward_pre_hook(allocate)
    assert score(model=model, tokenizer=tokenizer).value == pytest.approx(expected, rel=1e-6)
    assert 0 < len(failures) < 6
    limit = 3
    with pytest.raises(InputError, match="too little memory for one text"):
        score(model=model, tokenizer=tokenizer)
