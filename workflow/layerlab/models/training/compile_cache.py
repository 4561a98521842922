"""Set TensorFlow up, and keep XLA's machine code between processes and runs.

XLA trusts what it finds in its cache folder, and writes there in place. So a process gets a
private folder, filled from and saved to a zip file: zip checks every entry's CRC, and a rename
lets jobs on many machines write at once.
"""

import os
import platform
import secrets
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import tensorflow as tf
from numpy._core._multiarray_umath import __cpu_features__

from layerlab.files import digest, replacing

DEFAULT_FOLDER = ".snakemake/layerlab-cache"
_private: list[tuple[Path, object]] = []  # once set up: the folder, and the user's own flags


@cache
def _machine() -> object:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().partition("\n\n")[0].splitlines() if cpuinfo.exists() else []
    model = [line for line in lines if line.startswith(("model", "flags", "Features", "CPU part"))]
    return [platform.machine(), model, __cpu_features__, tf.__version__]


@cache
def set_up(threads: int) -> None:
    """Before the first operation of a process, all of whose jobs must have so many threads."""
    folder = Path(tempfile.gettempdir(), f"layerlab-{secrets.token_hex(8)}")
    flags = os.environ.get("TF_XLA_FLAGS", "")
    _private.append((folder, [flags, os.environ.get("XLA_FLAGS")]))
    os.environ["TF_XLA_FLAGS"] = f'{flags} --tf_xla_persistent_cache_directory="{folder}"'
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    # XLA runs on its device's thread pool. A device per thread, each with a pool of one, lets
    # stacks run side by side while every sum keeps its order.
    os.environ["TF_OVERRIDE_GLOBAL_THREADPOOL"] = "1"
    tf.config.set_logical_device_configuration(
        tf.config.list_physical_devices("CPU")[0],
        [tf.config.LogicalDeviceConfiguration() for _ in range(threads)],
    )


@contextmanager
def kept(key: str) -> Iterator[None]:
    """Around the calls of one program. It does nothing in a process that was not set up."""
    if not _private:
        yield
        return
    [(private, flags)] = _private
    folder = Path(os.environ.get("LAYERLAB_CACHE", DEFAULT_FOLDER))
    entry = folder / f"{digest(_machine(), flags, key)}.zip"
    private.mkdir(0o700)
    try:
        known = _unpack(entry, private)
        yield
        compiled = sorted(private.iterdir())
        if {path.name for path in compiled} != known:
            with (
                suppress(OSError),
                replacing(entry) as scratch,
                zipfile.ZipFile(scratch, "w") as archive,
            ):
                for path in compiled:
                    archive.write(path, path.name)
    finally:
        shutil.rmtree(private)


def _unpack(entry: Path, folder: Path) -> set[str]:
    """The names unpacked: none if the entry is absent or damaged."""
    try:
        with zipfile.ZipFile(entry) as archive:
            contents = {Path(name).name: archive.read(name) for name in archive.namelist()}
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        return set()
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return set(contents)
