"""layerlab inside another workflow, and on object storage."""

import json
import logging
import os

import boto3
import pandas as pd
import pytest
from moto.server import ThreadedMotoServer

from studies import BIN, Project, run

pytestmark = pytest.mark.slow
HOST = """
from layerlab import SNAKEFILE

configfile: "host.yaml"

rule all:
    input:
        "choice.txt",
        "lab/results/report.html",
    default_target: True

module layerlab:
    snakefile:
        SNAKEFILE
    config:
        config["layerlab"]
    prefix:
        "lab"

use rule * from layerlab as layerlab_*

rule table:
    input:
        "raw.csv",
    output:
        "lab/made.csv",
    shell:
        "cp {input} {output}"

rule choice:
    input:
        "lab/results/s/verdict.json",
    output:
        "choice.txt",
    shell:
        "grep recommended {input} > {output}"
"""
DEPLOYED = """
from layerlab import SNAKEFILE

configfile: "config.yaml"

module layerlab:
    snakefile:
        SNAKEFILE
    config:
        config

use rule * from layerlab
"""
# Prints the name of a file that holds the job's status.
SUBMIT = """
node=$(mktemp -d {nodes}/node-XXXX)
cp "$1" $node.sh && cp Snakefile config.yaml $node && cd $node
echo running > $node.status && echo $node.status
(bash $node.sh && echo success > $node.new || echo failed > $node.new
 mv $node.new $node.status) &> $node.log &
"""


def test_a_module_gives_the_local_results(undisturbed, tmp_path):
    study = {**undisturbed.study, "data": {"source": "made.csv", "target": "y"}}
    (tmp_path / "raw.csv").write_bytes((undisturbed.folder / "données 1.csv").read_bytes())
    (tmp_path / "host.yaml").write_text(json.dumps({"layerlab": {"studies": {"s": study}}, "x": 1}))
    (tmp_path / "Snakefile").write_text(HOST)
    command = [BIN / "snakemake", "--cores", "2", "--force-use-threads"]
    run(command, tmp_path)
    module = Project(tmp_path / "lab")
    pd.testing.assert_frame_equal(module.runs("s"), undisturbed.runs("s"), check_exact=True)
    assert module.report == undisturbed.report.replace("données 1.csv", "made.csv").replace(
        "donn\\xE9es 1.csv", "made.csv"
    )
    assert (
        undisturbed.json("s/verdict.json")["recommended"] in (tmp_path / "choice.txt").read_text()
    )
    assert "Nothing to be done" in run(command, tmp_path)

    (tmp_path / "lab/made.csv").unlink()
    (tmp_path / "raw.csv").write_text((tmp_path / "raw.csv").read_text() + "0,0,0,0,1\n")
    run([BIN / "snakemake", "--cores", "2", "lab/results/s/dataset.json"], tmp_path)
    assert module.json("s/dataset.json")["rows"] == 91


@pytest.fixture
def bucket(monkeypatch):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    for name, value in {
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "SNAKEMAKE_STORAGE_S3_ACCESS_KEY": "test",
        "SNAKEMAKE_STORAGE_S3_SECRET_KEY": "test",
    }.items():
        monkeypatch.setenv(name, value)
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    bucket = boto3.resource("s3", "us-east-1", endpoint_url=url, **keys).create_bucket(Bucket="lab")
    bucket.url = url
    yield bucket
    server.stop()


def test_object_storage_gives_the_local_results(undisturbed, bucket, tmp_path):
    """Each job runs in a folder of its own, which has only the Snakefile and the config."""
    bucket.upload_file(undisturbed.folder / "données 1.csv", "p/données 1.csv")
    (submit := tmp_path / "submit").write_text(SUBMIT.format(nodes=tmp_path))
    folder = tmp_path / "login"
    folder.mkdir()
    (folder / "Snakefile").write_text(DEPLOYED)
    config = json.loads(json.dumps(undisturbed.config))

    def stored(name):
        return bucket.Object(f"p/results/{name}").get()["Body"].read()

    def run_remotely():
        (folder / "config.yaml").write_text(json.dumps(config))
        flags = f"""--executor cluster-generic --jobs 2 --cores 2 --local-cores 2
            --force-use-threads --shared-fs-usage none --group-components small=25
            --seconds-between-status-checks 1 --cluster-generic-status-cmd cat
            --default-storage-provider s3 --default-storage-prefix s3://lab/p
            --storage-s3-endpoint-url {bucket.url}"""
        submitting = ["--cluster-generic-submit-cmd", f"bash {submit}"]
        return run([BIN / "snakemake", *flags.split(), *submitting], folder)

    run_remotely()
    assert stored("s/runs.csv") == (undisturbed.results / "s/runs.csv").read_bytes()
    assert stored("report.html").decode() == undisturbed.report
    assert stored("s/model/model.keras") and stored("s/figures/confusion.svg")
    assert len(list(tmp_path.glob("node-*/"))) == 3 and not (folder / "results").exists()
    assert "Nothing to be done" in run_remotely()

    config["studies"]["s"]["networks"] = [{"layers": [4], "name": "kept"}]
    run_remotely()
    assert json.loads(stored("s/model/model.json"))["network"]["name"] == "kept"
    assert b"<b>kept</b>" in stored("report.html") and b"out of date" not in stored("report.html")
