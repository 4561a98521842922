from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layerlab.config.loading import load_config
from layerlab.config.networks import expand, resolved
from layerlab.config.schema import Config
from layerlab.data.dimensions import Dimensions
from layerlab.data.source import check_source
from layerlab.errors import LayerlabError
from layerlab.models.architecture import check_alone, resolve
from studies import plans_of, study_of

HEAD = "studies:\n  s:\n    data: {source: 'sklearn:iris', target: target}\n"
IRIS = Dimensions(rows=150, inputs=4, numbers=4, classes=3)


def plan(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text)
    return plans_of(load_config([tmp_path / "c.yaml"]))["s"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            "training: {learing_rate: 1}",
            r"studies.s.training.learing_rate: unknown.*'learning_rate'",
        ),
        ("training: {activation: [relu, tahn]}", r"training.activation\[1\].*Did you mean 'tanh'"),
        ("training: {batch_size: ful}", r"training.batch_size: .*'full'"),
        ("training: {epochs: 0}", r"studies.s.training.epochs: must be greater"),
        ("training: {epochs: true}", "write a number"),
        ("networks: [{grid: {depth: [1], widths: [2]}}]", r"networks\[0\].grid.depth: .*'depths'"),
        ("networks: [{layers: [2], budget: {parameters: 9, depths: 1}}]", "exactly one"),
        ("networks: [{layers: [8]}, {grid: {depths: 1, widths: 8}}]", r"\[1\].*'8'.*networks\[0\]"),
        ("gradients: {network: '1'}", "list `networks`"),
        (f"training: {{seed: {list(range(101))}}}", "limit of 100. List `networks`"),
        ("networks: [{layers: [8], name: linear}]", "also used by a baseline"),
        ("seed: 1\n    seed: 2", 'line 5: duplicate key "seed"'),
        ("split: {method: time}", "go together"),
        ("split: {folds: 100, repeats: 100}", "limit of 1,000"),
        ("references: [{model: '33', values: {test_loss: 1}}]", r"references\[0\].model"),
        (
            f"networks: [{{grid: {{depths: [1, 2], widths: {list(range(1, 600))}}}}}]",
            "1,000 networks",
        ),
    ],
)
def test_a_mistake_is_refused_with_its_path(tmp_path, lines, expected):
    with pytest.raises(LayerlabError, match=expected):
        plan(tmp_path, f"{HEAD}    {lines}\n")


@pytest.mark.parametrize("name", ["../up", "a/b", ".hidden", "report.html", "a{b}", "$(x)", "-rf"])
def test_a_study_name_must_be_safe_as_a_folder(tmp_path, name):
    with pytest.raises(LayerlabError, match="study name"):
        plan(tmp_path, HEAD.replace("  s:", f"  '{name}':"))


def test_a_missing_source_is_refused_with_a_suggestion(tmp_path):
    with pytest.raises(LayerlabError, match=r"studies.s.data.source.*'sklearn:iris'"):
        check_source(
            plan(tmp_path, HEAD.replace("iris", "irsi")).study.data, "studies.s.data.source"
        )


def test_lists_are_swept_and_overridden(tmp_path):
    text = """    training: {learning_rate: 1e-3, activation: [ReLU, tanh]}
    split:
    networks:
      - grid: {depths: [1, 2], widths: [8]}
      - {layers: [32], training: {activation: elu, learning_rate: [1e-2, 0.1]}}
"""
    networks = plan(tmp_path, HEAD + text).networks
    assert {n: (v.training.activation, v.training.learning_rate) for n, v in networks.items()} == {
        "8 activation=relu": ("relu", 0.001),
        "8 activation=tanh": ("tanh", 0.001),
        "8-8 activation=relu": ("relu", 0.001),
        "8-8 activation=tanh": ("tanh", 0.001),
        "32 learning_rate=0.01": ("elu", 0.01),
        "32 learning_rate=0.1": ("elu", 0.1),
    }


@given(st.integers(2_000, 500_000), st.integers(1, 12), st.integers(0, 4), st.integers(1, 3))
def test_a_budget_is_met(parameters, depth, embedding, ensemble):
    budget = {"budget": {"parameters": parameters, "depths": [depth]}}
    study = study_of(networks=[budget], training={"embedding": embedding, "ensemble": ensemble})
    layers = resolve(expand("s", study)[0], IRIS)[0].layers
    sizes = [4 * (embedding + 1), *layers, 3]
    counted = ensemble * sum(
        a * b + b for a, b in [*pairwise(sizes), *[(embedding, embedding)] * 4]
    )
    assert len(layers) == depth and counted == pytest.approx(parameters, rel=0.05)


def test_a_budget_that_a_depth_cannot_meet_is_refused():
    [network] = expand("s", study_of(networks=[{"budget": {"parameters": 20, "depths": [8]}}]))
    with pytest.raises(LayerlabError, match=r"networks\[0\].budget: depth 8 .* 25"):
        resolve(network, IRIS)


def test_a_huge_network_is_refused_without_a_table():
    with pytest.raises(LayerlabError, match="limit is 20,000,000"):
        check_alone(expand("s", study_of(networks=[{"layers": [10**5, 10**5]}]))[0])


@pytest.mark.parametrize("networks", ["null", "[{grid: {depths: [1, 2], widths: 8}}]"])
def test_the_resolved_config_names_the_same_runs(tmp_path, networks):
    swept = "{recipe: [plain, strong], optimizer: [sgd, adamw], epochs: 9}"
    first = plan(tmp_path, HEAD + f"    training: {swept}\n    networks: {networks}\n")
    again = plans_of(Config(studies={"s": resolved("s", first.study)}))["s"]
    assert again.keys["scores"] == first.keys["scores"] and len(first.networks) >= 4


def test_the_resolved_config_holds_no_password(tmp_path):
    text = HEAD.replace("sklearn:iris", "https://me:secret@example.org/a.csv?token=secret")
    study = plan(tmp_path, text).study
    assert "secret" not in f"{resolved('s', study)} {study!r}"


def aliases(levels):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, levels + 1)]
    return "\n".join(["a0: &a0 [x, x, x]", *lines, HEAD])


def test_aliases_of_aliases_are_refused_before_they_are_written_out(tmp_path):
    with pytest.raises(LayerlabError, match=r"line 7: .*1,000,000 values"):
        plan(tmp_path, aliases(9))
