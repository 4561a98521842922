"""Tell a waiting user how much of a run is left."""

import threading
from collections.abc import Callable
from contextlib import closing

from layerlab.pipeline import console
from layerlab.progress import Progress

TICK_SECONDS = 0.5
TRUST = 10  # the forecast counts for as much as so many seconds of watching
OVERDUE = 0.3  # a job that has taken too long is given this share of its time again


class Pace:
    """Corrects a forecast by the speed at which its jobs have been finishing."""

    def __init__(self, cores: int) -> None:
        self.cores, self.finished, self.last = cores, 0.0, 0.0
        self._before: dict[str, float] = {}

    def left(self, pending: dict[str, float], now: float) -> float:
        """`pending` has the likely seconds of each unfinished job, and `now` is the time so far."""
        if done := sum(seconds for job, seconds in self._before.items() if job not in pending):
            self.finished, self.last = self.finished + done / self.cores, now
        self._before = pending
        slowness = (self.last + TRUST) / (self.finished + TRUST)
        whole, since = slowness * sum(pending.values()) / self.cores, now - self.last
        return max(whole - since, OVERDUE * since)


class Ticker(threading.Thread):
    def __init__(self, pending: Callable[[], dict[str, float]], cores: int) -> None:
        super().__init__(daemon=True)
        self._pending, self._pace, self._over = pending, Pace(cores), threading.Event()

    def run(self) -> None:
        with closing(Progress("Running")) as progress:
            console.before_line.append(progress.clear)
            while not self._over.wait(TICK_SECONDS):
                pending, now = self._pending(), progress.elapsed
                left = self._pace.left(pending, now)
                progress.show(now / (now + left) if pending else 0)

    def stop(self) -> None:
        self._over.set()
        self.join()
