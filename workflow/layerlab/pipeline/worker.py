"""Run each job in a child of a fork server that has already imported what the job needs.

Imports cost more than most jobs. A child isolates crashes and random state, and frees its memory.
After a job of a `reused` module it waits for another instead, and keeps what it has compiled.
"""

import json
import os
import pickle
import queue
import signal
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe, Process, context, forkserver, popen_forkserver, reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from layerlab.environment import job_environment
from layerlab.errors import LayerlabError, explained
from layerlab.installation import PACKAGE
from layerlab.pipeline.console import explanations

Result = TypeVar("Result")
NOT_STARTED = (
    "No process could be started for the job. To see if the installation is broken, run: "
    'python -c "import tensorflow, sklearn, pandas, matplotlib"'
)
ENDINGS: dict[int | None, str] = {
    # 255 is the code of a job whose server has gone, as it does at Ctrl-C.
    **dict.fromkeys([-signal.SIGINT, 255], "The job was interrupted. Finished results are kept."),
    -signal.SIGTERM: "The job was told to stop. Finished results are kept.",
    -signal.SIGKILL: "The job was killed. Unless you did that, it most likely ran out of memory: "
    "run again with fewer cores or more memory. Finished results are kept.",
}
KEPT_BYTES = 1.4e9  # a larger child is not reused; about half of this it shares with its server
_starting = threading.Lock()


def call(job: Callable[..., Result], /, **arguments: Any) -> Result:
    """In this thread. Snakemake's file names become the paths that the job's types ask for."""
    try:
        return job(**_typed(job, arguments))
    except Exception as error:
        explanations.append(explained(error))
        raise


class Workers(forkserver.ForkServer):
    def __init__(
        self, modules: list[str], hidden: Sequence[str] = (), reused: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.set_forkserver_preload(["layerlab.pipeline.server"])
        self._imports = json.dumps([modules, hidden])
        self._reused, self._idle = reused, list[tuple[_Child, Connection]]()

    def ensure_running(self) -> None:
        """The server finds this package, and none of the user's files, on its path."""
        paths = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
        own = {"PYTHONPATH": paths, "PYTHONSAFEPATH": "1", "LAYERLAB_SERVER": self._imports}
        with _starting, job_environment(own):
            super().ensure_running()

    def run(
        self, job: Callable[..., Result], log: Sequence[str], gpu: bool = False, /, **arguments: Any
    ) -> Result:
        """As `call`, but in a child whose output goes to the rule's `log`, if it has one."""
        task = job, _typed(job, arguments), log[0] if log else os.devnull, gpu
        reused = job.__module__.removeprefix("layerlab.") in self._reused
        reused, child = reused and not gpu and arguments.get("threads", 1) == 1, None
        try:
            child, ours = (reused and self._waiting()) or self._started()
            ours.send(task)
            failure, result, small = ours.recv()
            if reused and small and not failure:
                self._idle.append((child, ours))
            else:
                ours.close()
        except (EOFError, OSError):
            ending = child.wait() if child else self._ending()
            failure = ENDINGS.get(ending, "The job crashed." if child else NOT_STARTED)
        if failure:
            explanations.append(f"{failure}\n(log: {log[0]})" if log and child else failure)
            raise LayerlabError(explanations[-1])
        return result

    def _started(self) -> tuple["_Child", Connection]:
        ours, theirs = Pipe()
        with theirs:
            return _Child(Process(target=_serve, args=[theirs]), self), ours

    def _waiting(self) -> tuple["_Child", Connection] | None:
        with suppress(IndexError):
            while (found := self._idle.pop())[1].poll():  # it has been killed meanwhile
                pass
            return found
        return None

    def _ending(self) -> int | None:
        """Minus the signal that ended the server, as a child's exit code gives it."""
        with suppress(OSError):
            pid = self._forkserver_pid  # type: ignore[attr-defined]
            time.sleep(0.2)  # its socket closes a moment before it ends
            ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT | os.WNOHANG)
            return ended and -ended.si_status
        return None


class _Child(popen_forkserver.Popen):
    """multiprocessing's own start would use its one server, and import `__main__` again."""

    def __init__(self, process: Process, server: Workers) -> None:
        self._server = server
        super().__init__(process)

    def _launch(self, process: Process) -> None:
        context.set_spawning_popen(self)
        messages = b"".join(map(reduction.ForkingPickler.dumps, [{}, process]))
        context.set_spawning_popen(None)
        self.sentinel, pipe = self._server.connect_to_new_process(self._fds)  # type: ignore[attr-defined]
        self.finalizer = weakref.finalize(self, os.close, self.sentinel)  # type: ignore[assignment]
        with os.fdopen(pipe, "wb") as file:
            file.write(messages)
        self.pid = forkserver.read_signed(self.sentinel)


def _typed(job: Callable[..., object], arguments: dict[str, Any]) -> dict[str, Any]:
    hints, typed = get_type_hints(job), dict(arguments)
    for name, value in arguments.items():
        if hints[name] in (Path, list[Path]):
            paths = [
                Path(str(one)) for one in ([value] if isinstance(value, str | Path) else value)
            ]
            typed[name] = paths[0] if hints[name] is Path else paths
    return typed


def _serve(caller: Connection) -> None:
    import psutil

    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        """Ends the process when the caller has gone, even in the middle of a job."""
        with suppress(EOFError, OSError):
            while True:
                tasks.put(caller.recv_bytes())
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        failure, result = _work(*pickle.loads(tasks.get()))
        caller.send((failure, result, psutil.Process().memory_info().rss < KEPT_BYTES))


def _work(job: Any, arguments: dict[str, Any], log: str, gpu: bool) -> tuple[str | None, Any]:
    if not gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    start, failure, result = time.perf_counter(), None, None
    try:
        with Path(log).open("w") as file:
            os.dup2(file.fileno(), 1), os.dup2(file.fileno(), 2)
        print(
            job.__name__, *(f"{k}={v!r:.2000}" for k, v in arguments.items()), sep="\n", flush=True
        )
        result = job(**arguments)
    except Exception as error:
        failure = explained(error)
    with suppress(OSError):
        print(failure or result or "Done", f"({time.perf_counter() - start:.2f} s)", flush=True)
    return failure, result
