"""What the verdict finds and the report says, where the true errors are known."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pytest

from imagined import Imagined
from layerlab.data.task import Regression
from layerlab.evaluation.learning import with_learning
from layerlab.evaluation.scoreboard import Scoreboard
from layerlab.report.figures.curves import curve_figures
from layerlab.report.page import jinja
from studies import ROOT

WIDTHS = {"networks": [{"grid": {"depths": 1, "widths": [4, 16, 64, 256]}}]}
DEPTHS = {"networks": [{"budget": {"parameters": 900, "depths": [1, 2, 4, 8]}}]}
SENTENCES = jinja(ROOT / "report").get_template("findings.html.j2").module


def said(effect):
    return " ".join(re.sub("</?b>", "", SENTENCES.trend(effect.trend, "error")).split())


def by_width(*errors):
    return lambda network: dict(zip([4, 16, 64, 256], errors, strict=True))[network.layers[0]]


def test_the_sentence_and_its_figure_give_the_same_numbers(tmp_path):
    verdict = Imagined(tmp_path, **WIDTHS).verdict(by_width(3, 2, 1.01, 1.01))
    [effect] = verdict.effects
    assert said(effect).startswith("Width helps, and stops mattering at 64 units.")
    [axes] = curve_figures(verdict, Regression())["by-width"].axes
    drawn = dict(axes.lines[0].get_xydata())
    assert drawn == pytest.approx({n.width: n.means["test_loss"] for n in verdict.networks})
    share = f"{1 - drawn[64] / drawn[4]:.0%}"
    assert f"from 4 to 64 units cuts the error by {share}" in said(effect)
    assert [text.get_text() for text in axes.texts] == [f"−{share} from 4"]


def test_width_and_depth_may_be_tried_in_different_ways_of_training(tmp_path):
    deep = {"grid": {"depths": [2, 3, 4], "widths": [8]}, "training": {"epochs": 9}}
    made = Imagined(tmp_path, networks=[{"layers": [4]}, {"layers": [64]}, deep])
    verdict = made.verdict(lambda network: 3 if network.name == "4" else 1.1)
    width, depth = (one.trend for one in verdict.effects if one.trend)
    assert (width.gain.after.model, [p.at for p in depth.curve.points]) == ("64", [2, 3, 4])


def test_a_dip_in_the_middle_is_found(tmp_path):
    errors = {1: 1.6, 2: 1.05, 4: 1.3, 8: 1.6}
    [effect] = Imagined(tmp_path, **DEPTHS).verdict(lambda one: errors[one.depth]).effects
    assert (effect.finding, effect.change, effect.trend.rest) == ("helps", ["1", "2"], "hurts")
    assert said(effect).startswith("Depth helps, up to 2 layers.")


def test_a_recovery_from_a_hump_is_no_gain(tmp_path):
    errors = {1: 1.05, 2: 3, 4: 2.1, 8: 2}
    [effect] = Imagined(tmp_path, **DEPTHS).verdict(lambda one: errors[one.depth]).effects
    assert (effect.finding, effect.change) == ("hurts", ["1", "2"])


def test_a_clear_loss_is_told_beside_an_unclear_gain(tmp_path):
    errors = {1: 1.5, 2: 1.4, 4: 1.4, 8: 3}
    [effect] = Imagined(tmp_path, rows=200, **DEPTHS).verdict(lambda one: errors[one.depth]).effects
    assert "to 8 layers raises the error" in said(effect)


def test_networks_that_are_all_perfect_are_flat(tmp_path):
    study = Imagined(tmp_path, **WIDTHS)
    replace(study.table, values=study.table.values * 0).save(tmp_path / "table.npz")
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        [effect] = study.verdict(lambda _: 1).effects
    assert "any gain is ruled out" in said(effect)


def test_nothing_matters_is_a_finding_with_a_bound(tmp_path):
    [effect] = Imagined(tmp_path, **WIDTHS).verdict(lambda _: 1.01).effects
    assert effect.finding == "flat" and 0 < effect.trend.further.share(effect.high) < 0.03
    assert re.match(r"Width buys nothing here.* a gain of over \d\.\d% is ruled out", said(effect))


def test_too_few_rows_cannot_tell_and_the_rows_that_are_asked_for_can(tmp_path):
    def effects(rows):
        keys = {"split": {"repeats": 5}, "networks": [{"grid": {"depths": 1, "widths": [4, 16]}}]}
        studies = (Imagined(tmp_path, seed, rows, **keys) for seed in range(8))
        return [study.verdict(by_width(1.4, 1.3, 0, 0)).effects[0] for study in studies]

    unclear = [effect for effect in effects(150) if effect.finding == "unclear"]
    assert len(unclear) >= 6 and all("rows would settle it" in said(effect) for effect in unclear)
    asked = int(np.median([effect.trend.rows_to_settle for effect in unclear]))
    assert sum(effect.finding == "helps" for effect in effects(asked)) >= 5 and asked < 10_000


@pytest.mark.parametrize(("split", "rows"), [({"repeats": 3}, 150), ({"time": 0}, 300)])
def test_intervals_cover_the_true_gap(tmp_path, split, rows):
    covered = []
    for seed in range(200):
        study = Imagined(tmp_path, seed, rows, split=split)
        runs = {name: study.runs(name, 1.5) for name in "ab"}
        results = study.saved(runs)
        gap = Scoreboard.of(results, results.predictions(), "loss").gap("a", "b")
        covered.append(gap.low < 0 < gap.high)
    assert 0.92 <= np.mean(covered) < 1


def test_a_lead_in_every_period_wins_however_the_periods_differ(tmp_path):
    study = Imagined(tmp_path, rows=3_000, split={"time": 0, "folds": 10}, **WIDTHS)
    levels = np.array([2, 2, 3, 2, 200, 2, 4, 2, 3, 2])
    verdict = study.verdict(lambda _: levels, constant=3 * levels)
    assert verdict.network_needed and verdict.baselines["constant"].splits_led == 10
    mixed = np.resize([0.6, 1.6], 10) * levels
    assert not study.verdict(lambda _: levels, constant=mixed).network_needed


def test_a_sweep_names_its_best_value_and_its_figure_spells_each_out(tmp_path):
    rates = {1e-5: 3, 0.001: 1.01, 0.003: 1.01, 0.1: 2}
    study = Imagined(tmp_path, training={"learning_rate": list(rates)}, **WIDTHS)
    verdict = study.verdict(lambda network: rates[network.training.learning_rate])
    [sweep] = verdict.sweeps
    assert {sweep.best, *sweep.alike} == {"0.001", "0.003"} and sweep.sets == 4
    assert f"is {sweep.best}</b>" in SENTENCES.sweep(sweep, verdict.splits)
    [axes] = curve_figures(verdict, Regression())["sweep-1"].axes
    assert [t.get_text() for t in axes.get_yticklabels()] == ["1e-05", "0.001", "0.003", "0.1"]


@pytest.mark.parametrize(
    ("network", "trees", "finding", "level_at"),
    [
        ([32, 16, 8], [4, 4, 4], "helps", pytest.approx(6_000, rel=0.15)),
        ([32, 16, 8], [16, 8, 4], "helps", None),
        ([1.01] * 3, [4, 3, 2], "flat", None),
    ],
)
def test_the_learning_curve(tmp_path, network, trees, finding, level_at):
    study = Imagined(tmp_path, rows=3_000, networks=[{"layers": [8]}])
    verdict = study.verdict(lambda _: network[2], boosting=trees[2])
    fewer = {
        name: study.runs(model, np.repeat(errors[:2], 10), fewer=True)
        for name, model, errors in [("8", *study.networks, network), ("boosting",) * 2 + (trees,)]
    }
    found = with_learning(verdict, study.results, fewer)
    assert (found.learning.finding, found.learning.draws_level_at) == (finding, level_at)
    assert [one.error for one in found.learning.curves["8"]] == pytest.approx(network, rel=0.08)
    # The final model has 1 / 0.64 times the rows, on which this curve would have fallen further.
    before, after = (one.estimate_interval["test_loss"] for one in (verdict, found))
    fall = (network[2] / network[1]) ** np.log2(1 / 0.64)
    assert after == pytest.approx((before[0] * fall, before[1]), rel=0.03)
    moved = found.estimate["test_loss"] / verdict.estimate["test_loss"]
    assert moved == pytest.approx(fall**0.5, rel=0.02)


@pytest.mark.parametrize("split", [{"time": 0}, {"repeats": 1}])
def test_fewer_rows_are_a_part_of_each_replicates_own(tmp_path, split):
    splits = Imagined(tmp_path, split=split).splits
    quarters, halves = np.reshape(splits.batch("all", fewer=True), (2, -1))
    for quarter, half, whole in zip(quarters, halves, splits.replicates, strict=True):
        assert {*quarter.train} < {*half.train} < {*whole.train}
        assert {*half.validation} < {*whole.validation} and half.test is whole.test
        assert len(half.train) == round(len(whole.train) / 2)
        assert "time" not in split or quarter.train.max() == whole.train.max()
