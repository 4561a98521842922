"""The public tables that the benchmarks use. benchmarks/README.md says where to get the files."""

from pathlib import Path
from typing import Any

BUNDLED = ("iris", "wine", "breast_cancer", "digits", "diabetes")
FILES: dict[str, dict[str, Any]] = {
    "penguins_raw.csv": {"target": "Species"},
    "ecoli.data": {"target": 8},
    "ENB2012_data.xlsx": {"target": "Y1", "drop": ["Y2"]},
    "winequality-white.csv": {"target": "quality"},
    "parkinsons_updrs.data": {"target": "total_UPDRS", "drop": ["motor_UPDRS"]},
    "AirQualityUCI.csv": {"target": "CO(GT)", "missing": [-200]},
    "hour.csv": {"target": "cnt", "drop": ["casual", "registered"]},
    "cal_housing.data": {"target": 8},
    "adult.data": {"target": 14},
}


def data_sections(folder: Path) -> dict[str, dict[str, Any]]:
    """Each table's `data` section, by a name that is safe for a study."""
    sections = {name: {"source": f"sklearn:{name}", "target": "target"} for name in BUNDLED}
    for name, keys in FILES.items():
        sections[name.partition(".")[0]] = {"source": str((folder / name).resolve()), **keys}
    return sections
