import re

from layerlab.installation import PACKAGE

FOLDERS = ["config", "data", "predict", "models", "evaluation", "export", "report", "pipeline"]


def test_a_folder_imports_only_from_those_before_it():
    for place, folder in enumerate(FOLDERS):
        later = {*FOLDERS[place + 1 :], "starter"}
        for file in (PACKAGE / folder).rglob("*.py"):
            text = file.read_text()
            assert not later & {*re.findall(r"from layerlab\.(\w+)", text)}, file
