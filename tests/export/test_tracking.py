import pytest

pytestmark = pytest.mark.slow


def test_each_network_is_tracked_once_and_a_failure_costs_nothing(finished):
    mlflow = pytest.importorskip("mlflow")
    project, store = finished, finished.folder.parent / "store"
    uri = f"sqlite:///{store}/mlflow.db"
    project.config["tracking"] = {"uri": uri, "experiment": "mine"}
    store.write_text("a file in the folder's place")
    assert "tracking failed" in project.run().output and "6-3" in project.report

    store.unlink()
    assert "tracking failed" not in project.run().output
    project.study["networks"].append({"layers": [7]})
    project.run().run("--forcerun", "track")

    client = mlflow.MlflowClient(uri)
    runs = client.search_runs([client.get_experiment_by_name("mine").experiment_id])
    assert sorted(run.info.run_name for run in runs) == ["4", "6-3", "7"]
    run = next(run for run in runs if run.info.run_name == "6-3")
    assert run.data.params["layers"] == "6-3"
    assert run.data.metrics["test_loss"] == pytest.approx(project.runs("s").test_loss["6-3"].mean())
    assert len(client.get_metric_history(run.info.run_id, "epoch_validation_loss")) == 15
    assert [file.path for file in client.list_artifacts(run.info.run_id)] == ["config.yaml"]
