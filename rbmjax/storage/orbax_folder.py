"""Named arrays in a folder of Orbax's format. No other module imports Orbax.

Orbax takes a path for a glob pattern, and TensorStore takes a backslash for a slash, both in
silence. So they work only in a scratch folder that has a plain path.
"""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as v0
from orbax.checkpoint import v1 as ocp

from rbmjax.storage.atomic import PARTIAL_SUFFIX

Arrays = dict[str, np.ndarray]

_PLAIN = re.compile(r"(\w:)?[\w /.,+=@~-]*")


def write(folder: Path, arrays: Arrays, metadata: dict[str, Any]) -> None:
    """Into a new folder, from this process alone. It is not yet safe from a power cut."""
    # `ocp.save` would wait for all processes, whichever of them are said to be active.
    own = jax.process_index()
    alone = {"multiprocessing_options": v0.options.MultiprocessingOptions(own, {own})}
    handler = v0.CompositeCheckpointHandler(
        state=v0.PyTreeCheckpointHandler(use_zarr3=True, **alone),
        composite_options=v0.CompositeOptions(**alone),
    )
    content = v0.args.Composite(state=v0.args.PyTreeSave(arrays))
    with _scratch(folder.parent, *_temporary_folders()) as scratch:
        with _orbax():
            v0.Checkpointer(handler, **alone).save(scratch, content, custom_metadata=metadata)
        shutil.move(scratch, folder, shutil.copyfile)


def read(folder: Path) -> tuple[Arrays, Any] | None:
    """The arrays and the metadata, or None if files are missing or garbled.

    A disk that fails raises OSError, since that says nothing about what it holds.
    """
    with _scratch(*_temporary_folders(), folder.parent) as scratch:
        _copy(folder, scratch)
        state = scratch / "state"
        # Where its glob has missed the arrays of a process, Orbax has left them unmerged.
        if (state / "ocdbt.process_0").is_dir() and not (state / "manifest.ocdbt").exists():
            _copy(state / "ocdbt.process_0", state)
        try:
            with _orbax():
                return ocp.load(scratch), ocp.metadata(scratch).custom_metadata
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, MemoryError):
            raise
        except Exception:  # Orbax has no one type for a garbled file.
            return None


def _temporary_folders() -> tuple[Path, Path]:
    """The array jobs of PBS have brackets in their TMPDIR."""
    return Path(tempfile.gettempdir()), Path("/tmp")


@contextmanager
def _scratch(*parents: Path) -> Iterator[Path]:
    """A free path, under the first of these folders that Orbax can work in."""
    parent = next(x for x in map(Path.resolve, parents) if _PLAIN.fullmatch(x.as_posix()))
    with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".rbmjax-", parent, True) as name:
        yield Path(name) / "checkpoint"


@contextmanager
def _orbax() -> Iterator[None]:
    """Without waiting for other processes, without its pages of log, and with plain OSErrors."""
    context, own = ocp.Context(), jax.process_index()
    context.multiprocessing.primary_host, context.multiprocessing.active_processes = own, {own}
    logger = logging.getLogger("absl")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with context:
            yield
    except ValueError as error:  # What TensorStore makes of an error of the system.
        if code := re.search(r"os_error_code='(\d+)'", str(error)):
            raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
        raise
    finally:
        logger.disabled = was_disabled


def _copy(source: Path, target: Path) -> None:
    """`shutil.copytree` would turn the errors of the disk into a list of texts."""
    target.mkdir(exist_ok=True)
    for entry in source.iterdir():
        (_copy if entry.is_dir() else shutil.copyfile)(entry, target / entry.name)
