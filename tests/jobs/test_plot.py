import io

import numpy as np
import pytest
from matplotlib.text import Text

import rbmjax
from rbmjax.analysis import Samples
from rbmjax.tether import Verdict
from tests.reference import random_model
from tests.storage.test_format_1 import FOLDER


def texts(figure):
    figure.savefig(io.BytesIO())  # Text that was taken for a formula would fail here.
    return {text.get_text() for text in figure.findobj(Text)}


def test_labels_colour_the_data_and_stay_text(rows):
    labels = np.where(np.arange(300) < 210, r"$\wrong{$", "_small")
    data = rbmjax.load_data(rows, labels=labels)
    figure = rbmjax.plot(Samples(rows[:50], Verdict(True, ()), None), data)
    assert texts(figure) >= {r"$\wrong{$", "_small", "data", "samples"}
    counts = np.unique(figure.axes[0].collections[0].get_facecolors(), axis=0, return_counts=True)
    assert sorted(counts[1]) == [90, 210]


def test_rare_labels_share_a_colour(rows):
    assert "12 others" in texts(rbmjax.plot(rbmjax.load_data(rows, labels=np.arange(300) % 30)))


def test_each_result_has_its_figure():
    run = rbmjax.open_run(FOLDER / "jump")
    for result, word in [
        (run, "updates"),
        (rbmjax.spectrum(run), "singular"),
        (rbmjax.couplings(random_model()), "site"),
    ]:
        assert any(word in text for text in texts(rbmjax.plot(result)))


def test_what_cannot_be_drawn_is_named(rows):
    with pytest.raises(rbmjax.InputError, match="no figure of RBM"):
        rbmjax.plot(random_model())
    with pytest.raises(rbmjax.InputError, match="pass those too"):
        rbmjax.plot(Samples(rows, Verdict(True, ()), None))
