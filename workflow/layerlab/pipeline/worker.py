"""Run each job in a child of a process that has already imported what the job needs.

Imports cost more than most jobs, so each is paid once. A child isolates crashes and random
state, and gives its memory back. The standard library's fork server will not do: a process can
have only one, and here TensorFlow's must start alongside one for everything else.
"""

import errno
import gc
import importlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from layerlab.errors import LayerlabError

WORKER_ENVIRONMENT = {
    # Jobs use the threads that they were granted, on whole replicates.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    # YNNPACK speeds up large products, but slows the small sums around them tenfold.
    "XLA_FLAGS": "--xla_cpu_experimental_ynn_fusion_type=individual_dot",
}
# Keras imports these if it can, which takes seconds. Training uses none of them.
UNUSED_BY_TRAINING = ("jax", "matplotlib", "pandas", "scipy", "sklearn")


class Worker:
    """A server process, started at first use. It and its jobs end when this process does."""

    def __init__(self, hidden_modules: tuple[str, ...] = ()) -> None:
        self._hidden = hidden_modules
        self._lock = threading.Lock()
        self._server: subprocess.Popen[bytes] | None = None

    def preload(self, module: str) -> None:
        self._request(module).close()

    def call(
        self, function: str, *arguments: Any, log: Path | None = None, gpu: bool = False
    ) -> Any:
        """Run `module:name` of the layerlab package. Its output goes to `log`."""
        see_log = f" See {log}." if log else ""
        try:
            with self._request(function.partition(":")[0]) as job:
                job.send((function, arguments, log, gpu))
                succeeded, result = job.recv()
        except (EOFError, ConnectionError):
            raise LayerlabError(
                "The job was killed. Unless you stopped it, it most likely ran out of memory: "
                f"run again with fewer cores or more memory. Finished results are kept.{see_log}"
            ) from None
        if not succeeded:
            raise LayerlabError(f"{result}\n(log: {log})" if log else result)
        return result

    def _request(self, module: str) -> Connection:
        ours, theirs = socket.socketpair()
        with self._lock, theirs:
            if self._server is None or self._server.poll() is not None:
                self._start()
            socket.send_fds(self._requests, [module.ljust(64).encode()], [theirs.fileno()])
        return Connection(ours.detach())

    def _start(self) -> None:
        self._requests, theirs = socket.socketpair()
        # Snakemake puts the package on its own path only, and -P keeps users' files off it.
        packages = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
        with theirs:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), *self._hidden],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={
                    **os.environ,
                    **WORKER_ENVIRONMENT,
                    "PYTHONPATH": os.pathsep.join(filter(None, packages)),
                },
            )


def _serve(requests: socket.socket) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # children need no reaping
    gc.disable()  # imports make many objects and no garbage
    while True:
        module, descriptors, *_ = socket.recv_fds(requests, 64, 1)
        if not module:
            os._exit(0)
        with suppress(Exception):  # the child tries again, and reports what is wrong
            importlib.import_module(f"layerlab.{module.decode().strip()}")
        gc.freeze()
        if os.fork() == 0:
            try:
                requests.close()
                _run(Connection(descriptors[0]))
            finally:
                os._exit(0)
        os.close(descriptors[0])


def _run(job: Connection) -> None:
    function, arguments, log, gpu = pickle.loads(job.recv_bytes())
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    gc.set_threshold(100_000)
    gc.enable()
    threading.Thread(target=_end_with_caller, args=[job], daemon=True).start()
    if not gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    module, _, name = function.partition(":")
    start = time.perf_counter()
    try:
        if log:
            log.parent.mkdir(parents=True, exist_ok=True)
            with log.open("w") as file:
                os.dup2(file.fileno(), 1)
                os.dup2(file.fileno(), 2)
        print(function, *(repr(argument)[:2000] for argument in arguments), sep="\n", flush=True)
        reply = True, getattr(importlib.import_module(f"layerlab.{module}"), name)(*arguments)
    except Exception as error:
        reply = False, _explained(error)
    with suppress(OSError):
        print(reply[1] or "Done", f"({time.perf_counter() - start:.2f} s)", flush=True)
    job.send(reply)


def _end_with_caller(job: Connection) -> None:
    job.poll(None)  # the caller sends nothing more, so this returns only when it has gone
    os._exit(1)


def _explained(error: Exception) -> str:
    if isinstance(error, LayerlabError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The disk is full ({error}). Free some space and run again; finished results are kept."
        )
    if isinstance(error, MemoryError) or type(error).__name__ == "ResourceExhaustedError":
        return (
            "Out of memory. Run again with fewer cores or more memory; finished results are kept."
        )
    if isinstance(error, PermissionError):
        return f"{error}. Run from a folder that you can write to."
    with suppress(OSError):
        traceback.print_exception(error)
    return f"Unexpected {type(error).__name__}: {error}"


if __name__ == "__main__":
    sys.modules.update(dict.fromkeys(sys.argv[2:]))  # type: ignore[arg-type]
    _serve(socket.socket(fileno=int(sys.argv[1])))
