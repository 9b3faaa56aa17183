"""Each script of experiments/regimes runs from end to end. `test_regimes` tests their claims."""

import importlib
import inspect
import json
import pkgutil

import numpy as np
import pytest
from PIL import Image

import rbmjax
from experiments import regimes
from experiments.regimes import faces
from experiments.regimes.common import Experiment, quick_images
from rbmjax.training import TrainConfig

NAMES = [x.name for x in pkgutil.iter_modules(regimes.__path__) if x.name != "common"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    experiment = Experiment("shared", "quick", tmp_path_factory.mktemp("regimes"))
    settings = experiment.textbook() | {"method": "rdm", "num_updates": 32, "mixing": True}
    return experiment.train("rdm", quick_images(0), **settings)


@pytest.fixture
def one_training(run, monkeypatch):
    """Check what a script asks of `train`, and answer with one run, which saves 17 trainings."""
    own = inspect.signature(rbmjax.train).parameters

    def train(data, folder, **settings):
        TrainConfig(**{name: value for name, value in settings.items() if name not in own})
        assert data.visible.shape[1] == run.model().num_visible
        return run

    monkeypatch.setattr(rbmjax, "train", train)
    monkeypatch.delenv("RBMJAX_DATA", raising=False)


@pytest.mark.long
@pytest.mark.usefixtures("one_training")
@pytest.mark.parametrize("name", NAMES)
def test_a_script_writes_its_figure_and_says_which_claims_held(name, tmp_path, capsys):
    importlib.import_module(f"experiments.regimes.{name}").main("quick", tmp_path)
    result = json.loads((tmp_path / f"{name}-quick.json").read_text(encoding="utf-8"))
    claims, printed = result.pop("claims"), capsys.readouterr().out.splitlines()
    assert len(claims) >= 2
    assert [line.startswith("held") for line in printed] == list(claims.values())
    assert set(result) > {"seconds"}
    with Image.open(tmp_path / f"{name}-quick.png") as figure:
        assert np.asarray(figure.convert("L")).std() > 10


@pytest.mark.usefixtures("public_data")
def test_the_larger_sizes_read_the_public_data(tmp_path):
    experiment = Experiment("data", "cpu", tmp_path)
    data, test = experiment.mnist(only=(0, 1))
    assert data.visible.shape == (10_000, 784) and test.visible.shape == (2115, 784)
    assert set(data.labels.astype(int)) == {0, 1}
    assert experiment.genomes().visible.shape[1] == 805
    assert len(list(faces.export_olivetti(tmp_path / "faces").rglob("*.png"))) == 400
