"""Training, on a toy encoder: it proves the wiring and the safety of folders, never accuracy."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from oracle import function, user

from elm import ElmError, EmbeddedJudge, JudgeError, Selector
from elm._calibration import unseen_rows
from elm._judges.embedded.folder import read_manifest, write_manifest

torch = pytest.importorskip("torch")

from safetensors.torch import save_file  # noqa: E402

from elm.training._anew import Data, train_anew  # noqa: E402
from elm.training._export import export, restore  # noqa: E402
from elm.training._tuning import fine_tune, tuning_schedule  # noqa: E402

TIMER = function("timer", ["minutes"], minutes="integer")
APP = """app kitchen {number}
tool timer: Start a timer.
  minutes* int
  loud bool
> timer: timer for <minutes|{number} minutes>, <loud=true|loudly>
> timer*2: timers for <minutes#1|3> and <minutes#2|an hour>
> none: hello
> ~timer: a timer for <minutes|{number} minutes> tomorrow
> !timer: did the <minutes|{number} minute> timer ring?
"""
RESULT = """result timer {{}} -> {{"left": "{number} minutes", "label": "egg {number}"}}
? how long to go => {number} minutes
? who set it =>
"""
LAYER = {f"attention.self.{part}": (16, 16) for part in ("query", "key", "value")} | {
    "attention.output.dense": (16, 16)
}
LAYER |= {
    "intermediate.dense": (32, 16),
    "output.dense": (16, 32),
    "output.LayerNorm": (16,),
    "attention.output.LayerNorm": (16,),
}
MODULES = {f"encoder.layer.0.{name}": size for name, size in LAYER.items()} | {"embeddings.LayerNorm": (16,)}
BERT = {
    f"embeddings.{name}_embeddings.weight": (n, 16)
    for name, n in (("word", 30522), ("position", 512), ("token_type", 2))
}
BERT |= {f"{name}.{part}": size[:cut] for name, size in MODULES.items() for part, cut in (("weight", 2), ("bias", 1))}


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    home = tmp_path_factory.mktemp("toy")
    shape = {"vocab_size": 30522, "hidden_size": 16, "intermediate_size": 32}
    (home / "config.json").write_text(json.dumps(shape | {"num_attention_heads": 2, "num_hidden_layers": 1}))
    save_file({name: torch.randn(size) / 4 for name, size in BERT.items()}, home / "model.safetensors")
    shutil.copy(EmbeddedJudge().folder / "tokenizer.json", home)
    (home / "apps.txt").write_text("".join(APP.format(number=number) for number in range(5, 30)))
    (home / "quotes.txt").write_text("".join(RESULT.format(number=number) for number in range(5, 200, 7)))
    train_anew(Data(home), home / "model", base=str(home), start=None, minutes=0.01, report=print)
    return home / "model"


@pytest.fixture
def rows(tmp_path):
    lines = [
        {
            "messages": [user(f"{n} minutes")],
            "tools": [TIMER],
            "calls": [{"name": "timer", "arguments": {"minutes": n}}],
        }
        for n in range(1, 16)
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path / "rows.jsonl"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_trained_folder_loads(toy):
    decision = Selector([TIMER], judge=EmbeddedJudge(toy)).decide("5 minutes", require=True)
    assert list(decision.tools) == ["timer"]
    assert sorted(contents(toy)) == ["chooser.npz", "model.json", "reader.onnx", "tokenizer.json", "words.npz"]


def test_a_trained_folder_has_learned_to_quote(toy):
    with np.load(toy / "chooser.npz") as choosers:
        assert {"score", "is_field"} <= set(choosers["quote_names"])


def test_a_next_stage_goes_on_from_the_last(toy, tmp_path):
    shutil.copy(toy.parent / "apps.txt", tmp_path)
    (tmp_path / "recipe.toml").write_text("fitting_share = 0.3\n[[stages]]\n[[stages]]\ntokens = 100\n")
    train_anew(Data(tmp_path), tmp_path / "next", base=None, start=toy, minutes=None, report=print)
    first, second = (json.loads((folder / "model.json").read_text()) for folder in (toy, tmp_path / "next"))
    assert second["stages"] == 2
    assert list(map(int, second["held_back_loss"])) == [first["tokens"], second["tokens"]]
    assert second["draws"] > first["draws"]


def test_a_stage_refuses_other_data(toy, tmp_path):
    (tmp_path / "recipe.toml").write_text('[[stages]]\ndata_sha256 = "0a"\n')
    with pytest.raises(ElmError, match="for other data"):
        train_anew(Data(tmp_path), tmp_path / "next", base=None, start=None, minutes=None, report=print)


def test_an_encoder_that_lacks_weights_is_an_error(toy, tmp_path):
    base = shutil.copytree(toy.parent, tmp_path / "base")
    save_file({"embeddings.word_embeddings.weight": torch.randn(30522, 16)}, base / "model.safetensors")
    with pytest.raises(ElmError, match="not a BERT encoder"):
        train_anew(Data(base), tmp_path / "next", base=str(base), start=None, minutes=0.01, report=print)


def test_weights_survive_export(toy, tmp_path):
    network = restore(toy)
    export(network, tmp_path)
    torch.testing.assert_close(restore(tmp_path).state_dict(), network.state_dict(), atol=5e-3, rtol=0)


def test_an_interrupted_fine_tuning_resumes_and_harms_nothing(toy, rows, tmp_path):
    before, said = contents(toy), []

    def interrupt(line):
        if "step" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fine_tune(rows, tmp_path / "mine", toy, 0.02, interrupt)
    assert not (tmp_path / "mine").exists()
    fine_tune(rows, tmp_path / "mine", toy, 0.02, said.append)
    stages = ["Before:", "First", "Resuming", "Choosers", "Second", "After:"]
    assert [line.split()[0] for line in said if "step" not in line][:6] == stages
    was, now = (int(line.split()[1]) for line in said if line.endswith("of 3 held-back rows right"))
    assert ("no better" in said[-1]) == (now <= was)
    assert contents(toy) == before
    assert EmbeddedJudge(tmp_path / "mine").identity != EmbeddedJudge(toy).identity
    assert len(unseen_rows(rows, EmbeddedJudge(tmp_path / "mine"))[0]) == 3  # What `elm calibrate` would use.


def test_a_folder_of_format_1_can_be_fine_tuned(rows, tmp_path):
    fine_tune(rows, tmp_path / "mine", Path(__file__).parent / "model_format_1", 0.01, print)
    manifest = json.loads((tmp_path / "mine" / "model.json").read_text())
    assert (manifest["format"], manifest["settings"]["side_by_side"]) == (2, 1)
    decision = Selector([TIMER], judge=EmbeddedJudge(tmp_path / "mine"), threshold=0).decide("9 minutes", require=True)
    assert decision.calls[0].arguments == {"minutes": 9}


def test_an_existing_model_is_never_overwritten(toy, rows):
    with pytest.raises(ElmError, match="already exists"):
        fine_tune(rows, toy, toy, 0.02, print)


def test_a_bad_row_is_named(toy, rows, tmp_path):
    rows.write_text(rows.read_text().replace('"minutes": 2}', '"minutes": "two"}'))
    with pytest.raises(ElmError, match=r"line 2: a call breaks its schema at \$.minutes"):
        fine_tune(rows, tmp_path / "mine", toy, 0.02, print)


def test_a_damaged_folder_is_an_error(toy, tmp_path):
    copy = shutil.copytree(toy, tmp_path / "copy")
    (copy / "reader.onnx").write_bytes(b"cut short")
    with pytest.raises(JudgeError, match="reader.onnx does not match its checksum"):
        Selector([TIMER], judge=EmbeddedJudge(copy)).decide("5 minutes")


def test_a_folder_without_an_answer_chooser_opens(toy, tmp_path):
    copy = shutil.copytree(toy, tmp_path / "copy")
    with np.load(toy / "chooser.npz") as arrays:
        assert "answer_names" in arrays
        np.savez(copy / "chooser.npz", **{name: arrays[name] for name in arrays if not name.startswith("answer")})
    write_manifest(copy, read_manifest(toy), {})
    decision = Selector([TIMER], judge=EmbeddedJudge(copy)).decide("5 minutes", require=True)
    assert decision.tools == Selector([TIMER], judge=EmbeddedJudge(toy)).decide("5 minutes", require=True).tools


@pytest.mark.parametrize(("rows", "passes"), [(20, 100), (5_000, 12)])
def test_a_small_file_gets_more_passes(rows, passes):
    assert tuning_schedule(rows, 10).passes == passes
