"""layerlab as installed, in a new environment outside the checkout."""

import shutil
import sys
import sysconfig

import pytest

from studies import BIN, ROOT, blobs, frame_of, run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_init_run_and_predict(tmp_path, route):
    source, environment, folder = tmp_path / "source", tmp_path / "new env", tmp_path / "work"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "results", "__pycache__"))
    if route == "wheel":
        run([sys.executable, "-m", "pip", "wheel", "--no-deps", source], tmp_path)
        [package] = tmp_path.glob("layerlab-*.whl")
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
            run([*git, *step], source)
        package = f"git+{source.as_uri()}"

    # The dependencies are borrowed, as they take minutes to install. A folder named in a .pth
    # file has its own .pth files ignored, so the checkout stays out of reach.
    run([sys.executable, "-m", "venv", "--without-pip", environment], tmp_path)
    [site] = environment.glob("lib/*/site-packages")
    install = [BIN / "pip", "--python", environment / "bin/python", "install", "--no-deps", package]
    run(install, tmp_path)
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    installed = {path: path.stat().st_mtime for path in environment.rglob("*")}

    folder.mkdir()
    frame_of(*blobs()).to_csv(folder / "t.csv", index=False)
    command = environment / "bin/layerlab"
    assert run([command, "--version"], folder).startswith("layerlab 0.")
    run([command, "init", "t.csv", "--target", "y"], folder)
    shorter = "studies={t: {networks: [{layers: [8]}], baselines: [], split: {repeats: 1}}}"
    assert str(environment) in run([command, "run", "--config", shorter], folder)
    run([command, "predict", "results/t/model", "t.csv", "-o", "out.csv"], folder)
    assert len((folder / "out.csv").read_text().splitlines()) == 91
    assert {path: path.stat().st_mtime for path in environment.rglob("*")} == installed


def test_help_imports_nothing_heavy(tmp_path):
    imports = run([sys.executable, "-X", "importtime", BIN / "layerlab", "--help"], tmp_path)
    assert "predict" in imports
    assert not any(name in imports for name in ("numpy", "pydantic", "snakemake", "tensorflow"))
