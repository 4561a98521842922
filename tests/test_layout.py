import re

from layerlab.installation import PACKAGE

FOLDERS = ["config", "data", "models", "evaluation", "export", "predict", "report", "pipeline"]


def test_a_folder_imports_only_from_those_before_it():
    for place, folder in enumerate(FOLDERS):
        later = {*FOLDERS[place + 1 :], "starter"}
        later |= {"models", "evaluation", "export"} if folder == "predict" else set()
        for file in (PACKAGE / folder).rglob("*.py"):
            text = file.read_text()
            text = text.replace("predict.description", "") if folder == "export" else text
            assert not later & {*re.findall(r"from layerlab\.(\w+)", text)}, file
