# Keep the files with fixed names up to date, and never without a whole version.
#
# A rule that writes one also writes a receipt, which holds the digests that it was made from.

import threading
import time

from snakemake.exceptions import IncompleteCheckpointException

from layerlab.files import write_json
from layerlab.pipeline.worker import call
from layerlab.report.jobs import mark_outdated

updated_in_place = set()
marking = threading.Lock()


def version(*keys):
    """A params function: one digest for the tables and these keys. None until they are read."""

    def find(wildcards):
        try:
            return digest(list(filled_in(sorted({"source", "table", *keys}), dict(wildcards))))
        except IncompleteCheckpointException as waiting:
            due = waiting.targetfile in workflow.dag.forcefiles or not exists(waiting.targetfile)
            return "unread" if due else None

    return find


def unless_current(name):
    """An input function that adds no file, but reruns the rule if its receipt is not current.

    Without .snakemake/, Snakemake takes an output that exists as done, whatever inputs it lacks.
    """

    def check(wildcards):
        own = getattr(rules, name)
        outputs = [pattern.apply_wildcards(wildcards) for pattern in own.output]
        updated_in_place.update(map(Path, outputs[:-1]))
        skip_backups()
        receipt, wanted = fetched(outputs[-1]), own.params.version(wildcards)
        if wanted and not (receipt.exists() and read_json(receipt)["version"] == wanted):
            workflow.dag.forcefiles.update(outputs)
        return []

    return check


@cache
def skip_backups():
    """These jobs replace each file whole. Snakemake's backup of an `update` output would fail on
    a full disk or in storage, and be restored by writing over the file."""
    saved = workflow.persistence
    backup, restore = saved.backup_output, saved.restore_output
    saved.backup_output = lambda path: path in updated_in_place or backup(path)
    saved.restore_output = lambda path: path.exists() if path in updated_in_place else restore(path)


def outdate_report():
    """An earlier report must say that it no longer describes the files beside it."""
    with marking:
        html = rules.report.output.html.apply_wildcards({})
        if call(mark_outdated, html=fetched(html)) and html.is_storage:
            html.storage_object.store_object()


def install(wildcards, input, folder):
    outdate_report()
    if warning := call(exporting.install, **input, folder=folder):
        console.say(f"{wildcards.study}: {warning}")


def published(wildcards):
    """The pattern of the working file that a fixed name gets."""
    return PUBLISHED[wildcards.file] or final_verdict(wildcards.study)


def sign(receipt, version):
    # The time makes the report follow, even where a version comes back.
    call(write_json, path=receipt, value={"version": version, "time": time.time()})
