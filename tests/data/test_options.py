"""An option of `load_data` has its effect, or is refused by name."""

import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from PIL import Image

from rbmjax import InputError, load_data
from rbmjax.data.options import options_for
from rbmjax.model import Potts
from tests.data.test_load import CLEAN, table
from tests.data.test_sources import GOOD

OPTIONS = {
    "array": "rows",
    "skip_rows": 1,
    "skip_columns": 1,
    "insertions": "keep",
    "unknown": "refuse",
}
SKIPS = "skip_rows", "skip_columns"
TAKEN = {
    "x.csv": SKIPS,
    "x.hapt": SKIPS,
    "frame": SKIPS,
    "x.npz": ("array",),
    "x.h5": ("array",),
    "two.zip": ("array", *SKIPS),
    "one.zip": SKIPS,
    "x.fasta": ("insertions", "unknown"),
} | dict.fromkeys(["x.npy", "sparse.npz", "x.vcf", "x-ubyte", "x.png", "folder"], ())
TAKEN |= dict.fromkeys(["array", "sparse", "built-in", "dataset"], ())


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    (folder / "x.csv").write_text(table())
    (folder / "x.hapt").write_text(table(separator=" ", before=lambda n: "Real 1 "))
    (folder / "x.fasta").write_text(">a\nACGT\n>b\nAC-T\n")
    (folder / "x.vcf").write_text(GOOD)
    (folder / "x-ubyte").write_bytes(b"\0\0\x08\x02\0\0\0\1\0\0\0\2\0\xff")
    np.save(folder / "x.npy", CLEAN)
    np.savez(folder / "x.npz", rows=CLEAN)
    scipy.sparse.save_npz(folder / "sparse.npz", sparse := scipy.sparse.csr_array(CLEAN))
    with h5py.File(folder / "x.h5", "w") as file:
        file["rows"] = CLEAN
    for name, members in {"one.zip": ["x.csv"], "two.zip": ["rows", "other"]}.items():
        with zipfile.ZipFile(folder / name, "w") as archive:
            for member in members:
                archive.writestr(member, table())
    (folder / "folder").mkdir()
    for name in ("x.png", "folder/x.png"):
        Image.new("L", (2, 2)).save(folder / name)
    return {path.name: path for path in folder.iterdir()} | {
        "frame": pd.DataFrame(CLEAN),
        "array": CLEAN,
        "sparse": sparse,
        "built-in": "clusters1d-test",
        "dataset": load_data(CLEAN),
    }


@pytest.mark.parametrize("name", TAKEN)
def test_each_source_takes_its_own_options_only(sources, name):
    needed = {"array": "rows"} if name == "two.zip" else {}
    load_data(sources[name], skip_rows=0, unknown="gap", seed=0, **needed)
    for option, value in OPTIONS.items():
        if option in TAKEN[name]:
            load_data(sources[name], **needed | {option: value})
        else:
            with pytest.raises(InputError, match=f"--{option.replace('_', '-')} would have no"):
                load_data(sources[name], **needed | {option: value})


@pytest.mark.parametrize(
    ("name", "options", "flag"),
    [
        ("array", {"seed": 3}, "draw-seed"),
        ("array", {"labels": list("abcd"), "label_column": 2}, "label-column"),
        ("array", {"num_colours": 3, "image_shape": (2, 2)}, "image-shape"),
        ("x.fasta", {"image_shape": (2, 2)}, "image-shape"),
        ("dataset", {"threshold": 0.0}, "threshold"),
        ("dataset", {"draw": True}, "draw"),
        ("dataset", {"size": 2}, "size"),
        ("dataset", {"image_shape": (2, 2)}, "image-shape"),
    ],
)
def test_other_options_without_an_effect_are_refused(sources, name, options, flag):
    with pytest.raises(InputError, match=f"--{flag}.* no effect"):
        load_data(sources[name], **options)


def test_a_dataset_takes_labels_and_colours(sources):
    ready, protein = sources["dataset"], load_data(sources["x.fasta"], alphabet="protein")
    assert load_data(ready, num_colours=2) is ready
    assert load_data(protein, num_colours=21) is protein
    assert load_data(ready, num_colours=3).units == Potts(3)
    labelled = load_data(ready, labels=list("abab"))
    assert_array_equal(load_data(labelled, only="b").visible, CLEAN[1::2])
    with pytest.raises(InputError, match="needs labels"):
        load_data(ready, only="b")
    with pytest.raises(InputError, match="integers from 0 to 1"):
        load_data(protein, num_colours=2)
    with pytest.raises(InputError, match=r"alphabet -ACDE.*not -ACGT"):
        load_data(protein, alphabet="dna")


def test_a_shared_option_needs_one_source_that_takes_it(sources):
    text, named, bare = (sources[name] for name in ("x.csv", "x.npz", "x.npy"))
    shared = {"array": "rows", "skip_rows": 1, "num_colours": 2}
    assert options_for(text, shared, [named, None]) == {"skip_rows": 1, "num_colours": 2}
    assert options_for(named, shared, [text]) == {"array": "rows", "num_colours": 2}
    with pytest.raises(InputError, match=r"x\.npy: --array would have no effect"):
        load_data(bare, **options_for(bare, shared, [text]))
