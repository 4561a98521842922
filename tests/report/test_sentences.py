"""The report's advice can be followed, and its methods are those that ran."""

import html
import re

import numpy as np
import pytest
from ruamel.yaml import YAML

from imagined import Imagined
from layerlab.config.networks import expand
from layerlab.config.schema import Study
from layerlab.data.dataset import dataset
from layerlab.evaluation.findings import Point, Search, Step
from layerlab.evaluation.patterns import curve
from layerlab.report import charts
from layerlab.report.advice import advice, applied
from layerlab.report.numbers import number
from layerlab.report.page import jinja
from studies import ROOT, Project, blobs, frame_of

TEMPLATES = jinja(ROOT / "report")
KINDS = {
    *re.findall(
        r'advice.kind == "(\w+)"', "".join(p.read_text() for p in ROOT.glob("report/sections/*"))
    )
}
FEW = {"training": {"epochs": 2, "trials": 1}, "baselines": []}
OWN = {"layers": [4, 4], "activations": ["tanh", "relu"], "training": {"epochs": 1}}
CONFIGS = {  # each with the kinds of advice that the test follows
    "replay": (
        {"replay": True, "split": {"method": "holdout", "test": 0.3}, "networks": [OWN]},
        {"folds"},
    ),
    "time": ({"split": {"time": "x0", "test": 0.3}, "networks": [OWN]}, {"folds"}),
    "listed": (
        {
            "split": {"folds": 2, "repeats": 1},
            "networks": [{"layers": [4], "name": "strong"}, OWN, {"layers": [4, 4, 4]}],
        },
        {"strong", "edge", "epochs", "remedy", "repeats", "costs"},
    ),
    "search": (
        {"split": {"folds": 2, "repeats": 1}, "effort": "quick"},
        {"effort", "epochs", "remedy"},
    ),
}


def all_advice(folder, keys):
    """For a study in which everything that can call for advice does."""
    made = Imagined(folder, **FEW | keys)
    verdict = made.verdict(lambda network: 1.4 - network.depth / 10, boosting=1.01)
    ills = {"flags": ["still improving"], "causes": dict.fromkeys(verdict.remedies, 1)}
    ills |= {"test_accuracy": 0.9, "test_balanced_accuracy": 0.5}
    changes = {
        "models": verdict.models | {n.model: n.model_copy(update=ills) for n in verdict.networks},
        "search": None if made.study.networks else Search.model_construct(stopped="budget"),
        "effects": [
            one.model_copy(update={"trend": one.trend.model_copy(update={"repeats_settle": 2})})
            for one in verdict.effects
        ],
    }
    facts = dataset(made.table, made.splits, made.study.split, "t", "")
    facts = facts.model_copy(update={"classes": {"0": 70, "1": 20}})
    return advice(made.study, facts, verdict.model_copy(update=changes))


def as_pasted(one):
    snippet = re.search(
        r"(?s)<pre.*?>(.*)</pre>", TEMPLATES.get_template("parts.html.j2").module.change(one)
    )
    keys = YAML(typ="safe").load(html.unescape(snippet[1]))
    return one.model_copy(update={"networks" if one.networks else "keys": keys})


@pytest.mark.slow
def test_every_piece_of_advice_runs_as_it_is_pasted(tmp_path):
    project, followed = Project(tmp_path, {"studies": {}}), set()
    frame_of(*blobs(90, 2)).to_csv(tmp_path / "t.csv", index=False)
    for name, (keys, kinds) in CONFIGS.items():
        study = {"data": {"source": "t.csv", "target": "y"}, **FEW, **keys}
        given, together = [*map(as_pasted, all_advice(tmp_path, keys))], study
        assert kinds <= {one.kind for one in given}
        for one in given:
            assert expand(name, Study.model_validate(applied(study, one)))
            together = applied(together, one) if one.kind in kinds else together
        project.config["studies"][name], followed = together, followed | kinds
    assert followed == KINDS
    project.run(
        *(f"results/{name}/{file}" for name in CONFIGS for file in ("summary.csv", "runs.csv"))
    )
    assert [len(project.runs(name)) for name in ("replay", "time")] == [10, 5]
    added = project.runs("listed").groupby("model").epochs.max()
    assert added["longer"] == 3
    assert {"strong 2", "divergence remedy", "4-4-4-4-4-4"} < {*added.index}


@pytest.mark.parametrize(
    ("training", "said", "unsaid"),
    [
        (
            {},
            ["were standardised", "three settings", "weight decay 1"],
            ["embedded", "average of", "dropout", "clipped", "learnt scale", "residual"],
        ),
        ({"scaling": "none"}, ["not scaled"], ["standardised"]),
        (
            {"scaling": "robust", "loss": "mae"},
            ["interquartile", "mean absolute error"],
            ["squared"],
        ),
        (
            {"recipe": "strong"},
            ["average of 5", "4 quantile bins", "learnt scale"],
            ["three settings"],
        ),
        ({"learning_rate": 0.02}, ["learning rate 0.02", "weight decay 0.1"], ["averaged"]),
        (
            {"optimizer": "sgd", "patience": None, "epochs": 7},
            ["with sgd", "for 7 epochs", "constant schedule"],
            ["decay", "stopping"],
        ),
        (
            {"dropout": 0.2, "clip_norm": 2, "residual": True},
            ["dropout 0.2", "norm 2", "residual"],
            [],
        ),
        (
            {"restore_best": False, "activation": "tanh", "batch_size": 9},
            ["the last epoch", "tanh", "size 9"],
            ["best"],
        ),
    ],
)
def test_the_methods_follow_the_settings(tmp_path, training, said, unsaid):
    study = Imagined(tmp_path, training=training, networks=[{"layers": [4, 4]}])
    [network] = study.verdict(lambda _: 1.1).networks
    text = " ".join(TEMPLATES.get_template("methods.html.j2").module.trained(network).split())
    assert [words for words in [*said, *unsaid] if words in text] == said
    assert "two hidden layers of 4 units" in text and f"{network.parameters:,} parameters" in text


@pytest.mark.parametrize(
    ("split", "said"),
    [
        (
            {"method": "kfold", "folds": 4, "group": "who"},
            "2 repeats of stratified 4-fold cross-validation, grouped by who (seed 3)",
        ),
        (
            {"method": "holdout", "stratify": False, "vary": "weights"},
            "2 repeats of a 30% holdout (seed 3, varying only the weights",
        ),
        ({"method": "time", "time": "day"}, "8 splits ordered by day"),
    ],
)
def test_the_methods_follow_the_split(split, said):
    split = {"stratify": True, "group": None, "vary": "both", "test_share": 0.3} | split
    text = TEMPLATES.get_template("methods.html.j2").module.splitting(split, 3, 8, 2, ["a", "b"])
    assert said in " ".join(text.split())


def test_a_mean_curve_ends_when_under_half_the_replicates_are_left():
    lasted = np.arange(100) < np.array([[10], [20], [30], [100], [15]])
    assert curve(np.where(lasted, 1.0, np.nan)).epochs[-1] == 20


def test_a_dead_networks_loss_looks_flat():
    axis = charts.Axis.of([1.0988, 1.0986], log=True)
    assert abs(axis.at(1.0988) - axis.at(1.0986)) < 1 and len({*axis.ticks.values()}) > 2


def test_numbers_have_sensible_digits():
    shown = [
        number(x).replace("\xa0", " ")
        for x in (1234567890.1, 999_999.0, 26540.5, 1234.5, 0.09996, 123456)
    ]
    assert shown == ["1.23 billion", "1.00 million", "26,500", "1,234", "0.100", "123,456"]


def test_an_interval_of_harm_is_not_cut_at_a_hundred_per_cent():
    before, after = (Point(at=1, model="m", error=e, low=e, high=e) for e in (1, 1.1))
    step = Step(before=before, after=after, mean=-0.1, low=-2.2, high=2, p=0.9)
    said = TEMPLATES.get_template("findings.html.j2").module.shares(step)
    assert said.strip() == "10% (95% interval −100% to 220%)"
