"""Keep XLA's machine code between runs.

XLA trusts what it finds in its cache folder, and writes there in place. So each job gets a
private folder, filled from and saved to a zip file: zip checks every entry's CRC, and a rename
lets jobs on many machines write at once.
"""

import os
import platform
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
FLAGS = ("XLA_FLAGS", "TF_XLA_FLAGS")


@cache
def _machine() -> object:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().partition("\n\n")[0].splitlines() if cpuinfo.exists() else []
    model = [line for line in lines if line.startswith(("model", "flags", "Features", "CPU part"))]
    return [platform.machine(), model, __cpu_features__, tf.__version__]


@contextmanager
def compiling(threads: int, *key: object) -> Iterator[None]:
    """Set TensorFlow up for a job. Once per process, before its first operation."""
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    folder = Path(os.environ.get("LAYERLAB_CACHE", DEFAULT_FOLDER))
    entry = folder / f"{digest(_machine(), [*map(os.environ.get, FLAGS)], key)}.zip"
    with tempfile.TemporaryDirectory(prefix="layerlab-") as private:
        flags = os.environ.get("TF_XLA_FLAGS", "")
        os.environ["TF_XLA_FLAGS"] = f'{flags} --tf_xla_persistent_cache_directory="{private}"'
        # XLA runs on its device's thread pool. A device per thread, each with a pool of one, lets
        # stacks run side by side while every sum keeps its order.
        os.environ["TF_OVERRIDE_GLOBAL_THREADPOOL"] = "1"
        tf.config.set_logical_device_configuration(
            tf.config.list_physical_devices("CPU")[0],
            [tf.config.LogicalDeviceConfiguration() for _ in range(threads)],
        )
        known = _unpack(entry, Path(private))
        yield
        compiled = sorted(Path(private).iterdir())
        if {path.name for path in compiled} != known:
            with (
                suppress(OSError),
                replacing(entry) as scratch,
                zipfile.ZipFile(scratch, "w") as archive,
            ):
                for path in compiled:
                    archive.write(path, path.name)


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
