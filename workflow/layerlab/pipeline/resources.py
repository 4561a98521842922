"""What a job asks of the scheduler, and what one machine has to give."""

import math
from contextlib import suppress
from pathlib import Path

from layerlab.models.costs import Work

JOB_MB = 750  # TensorFlow and its compiler
CLUSTER_JOB_MB = 1_500  # and a Snakemake of its own
BASE_MINUTES = 2
SMALL_SECONDS = 60  # a model that needs less shares a cluster job with others
THREAD_SECONDS = 300  # a longer job is worth another thread on any machine
BRIEF = 2  # seconds; a further thread would spend them on starting
MOST_THREADS = 8
GPU_GRANTS = {"gpu", "nvidia_gpu", "gres", "gpu_model"}


def threads(work: Work, cores: int, all_seconds: float) -> int:
    """More than one only for a job that would otherwise keep the rest waiting."""
    share = work.seconds / max(all_seconds, work.seconds, 1)
    wanted = max(cores * share, min(work.seconds / THREAD_SECONDS, MOST_THREADS))
    return max(1, min(math.ceil(wanted), work.pieces)) if work.likely_seconds > BRIEF else 1


def memory_mb(work: Work, threads: int, attempt: int, base: int = CLUSTER_JOB_MB) -> int:
    return math.ceil((base + work.shared_mb + threads * work.piece_mb) * 2 ** (attempt - 1))


def minutes(work: Work, threads: int, attempt: int) -> int:
    return int(math.ceil(BASE_MINUTES + 2 * work.seconds / threads / 60) * 2 ** (attempt - 1))


def machine_mb(root: Path = Path("/")) -> int:
    """The memory that is free, within the limits of this process's control groups."""
    import psutil

    limits = [psutil.virtual_memory().available]
    with suppress(OSError):
        group = Path((root / "proc/self/cgroup").read_text().strip().rpartition(":/")[2])
        files = (root / "sys/fs/cgroup" / one / "memory.max" for one in (group, *group.parents))
        limits += [int(n) for f in files if f.exists() and (n := f.read_text().strip()).isdigit()]
    return int(min(limits) / 1e6)
