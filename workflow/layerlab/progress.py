"""Progress on standard error: a bar on a terminal, and now and then a plain line elsewhere."""

import sys
import time

from tqdm import tqdm

LINE_SECONDS = 15
BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"


def duration(seconds: float) -> str:
    """Rounded as roughly as it is known."""
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{round(seconds / 60)} min" if seconds < 5_400 else f"{seconds / 3_600:.1f} h"


class Progress:
    """Silent for work that is over in a moment."""

    def __init__(self, name: str) -> None:
        self.name, self.start = name, time.monotonic()
        self._said = self.start
        self._bar = tqdm(
            desc=name, total=1, bar_format=BAR, leave=False, delay=1, disable=None, miniters=0
        )

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def show(self, share: float, *details: str) -> None:
        """`share` is 0 if it is not known."""
        if known := 0 < share < 1:
            details += (f"about {duration(self.elapsed * (1 / share - 1))} left",)
        if not self._bar.disable:
            self._bar.set_postfix_str(", ".join(details), refresh=False)
            self._bar.update(min(share, 1) - self._bar.n)
        elif time.monotonic() - self._said >= max(LINE_SECONDS, self.elapsed / 10):
            self._said = time.monotonic()
            done = f"{share:.0%}" if known else f"{duration(self.elapsed)} so far"
            sys.stderr.write(f"{self.name}: {', '.join([done, *details])}\n")

    def clear(self) -> None:
        """Makes room for a line, until the next `show`."""
        self._bar.clear()

    def close(self) -> None:
        self._bar.close()
