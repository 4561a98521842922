"""The first sentence says no more, and no less, than the contests show."""

from types import SimpleNamespace

import pytest

from layerlab.evaluation.findings import Contest
from layerlab.report.page import jinja
from studies import ROOT

WINS = Contest(mean=9, low=8, high=10, p=0.001, outcome="network wins", splits_led=5)
LEADS = Contest(mean=4, low=-1, high=9, p=0.2, outcome="not distinguishable", splits_led=5)
TIES = Contest(mean=1, low=-4, high=6, p=0.9, outcome="not distinguishable", splits_led=3)
LOSES = Contest(mean=-2, low=-3, high=-1, p=0.01, outcome="baseline wins", splits_led=0)


@pytest.mark.parametrize(
    ("constant", "linear", "said"),
    [
        (WINS, WINS, "A network is worth it"),
        (LEADS, WINS, "leads a constant prediction on all 5 splits"),
        (LEADS, TIES, "not shown to beat a linear model"),
        (TIES, TIES, "not shown to beat a constant prediction"),
        (LEADS, LOSES, "No network is needed: a linear model beats"),
    ],
)
def test_the_headline(constant, linear, said):
    verdict = SimpleNamespace(
        baselines={"constant": constant, "linear": linear},
        best_baseline="linear",
        network_needed=constant is linear is WINS,
        splits=5,
        champion="8",
        recommended="8",
    )
    assert said in jinja(ROOT / "report").get_template("parts.html.j2").module.headline(verdict)
