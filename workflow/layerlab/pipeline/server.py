"""The first import of a fork server: it loads what all of that server's jobs need."""

import gc
import importlib
import json
import os
import signal
import sys
from contextlib import suppress

signal.signal(signal.SIGINT, signal.SIG_DFL)
for descriptor in (1, 2):
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
modules, hidden = json.loads(os.environ.pop("LAYERLAB_SERVER"))
sys.modules.update(dict.fromkeys(hidden))
gc.disable()  # imports make many objects and no garbage
for module in ["pipeline.worker", *modules]:
    with suppress(Exception):  # the job tries again, and reports what is wrong
        importlib.import_module(f"layerlab.{module}")
gc.freeze()
gc.set_threshold(100_000)
gc.enable()
