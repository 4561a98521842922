"""The environment variables under which results are computed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

# YNNPACK speeds up large products, but slows the small sums around them tenfold.
XLA_FLAGS = "--xla_cpu_experimental_ynn_fusion_type=individual_dot"


def variables() -> dict[str, str]:
    """The user's own XLA flags come last, and so win."""
    return {
        # Jobs use the threads that they were granted, on whole replicates.
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
        "KERAS_BACKEND": "tensorflow",
        "TF_ENABLE_ONEDNN_OPTS": "0",
        "TF_CPP_MIN_LOG_LEVEL": os.environ.get("TF_CPP_MIN_LOG_LEVEL", "3"),
        "XLA_FLAGS": f"{XLA_FLAGS} {os.environ.get('XLA_FLAGS', '')}".strip(),
    }


@contextmanager
def job_environment(further: dict[str, str]) -> Iterator[None]:
    """For as long as it takes to start a process, as other rules must not inherit these."""
    ours = variables() | further
    before = {name: os.environ[name] for name in ours if name in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
