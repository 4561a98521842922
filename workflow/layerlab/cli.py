"""The `layerlab` command. Imports wait until they are needed, so that --help is instant."""

import argparse
import io
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from layerlab.errors import LayerlabError
from layerlab.installation import SNAKEFILE, WORKFLOW, require_snakemake

READING_OPTIONS = {
    "encoding": "the text encoding, such as cp1252 or utf-16",
    "separator": "one character, tab or whitespace",
    "decimal": "the decimal mark",
    "dates": "day-first, month-first or year-first",
    "durations": "minutes:seconds or hours:minutes, for a duration such as 31:02",
    "time_zone": "the zone whose clock counts, such as Europe/Berlin",
    "sheet": "a workbook's sheet",
    "header": "true or false: whether the first line names the columns",
}
LIST_OPTIONS = {
    "missing": 'a further spelling of "no value"',
    "skip": "a line to ignore, from 1",
    "units": "UNIT=FACTOR: what to multiply the numbers in a unit by",
}
INIT_OPTIONS = {
    "drop": "a column to leave out",
    "keep": "a column to use although it looks like an identifier or a leak",
    "categorical": "a column to read as categories",
    "numeric": "a column to read as numbers",
    "match_case": "a column whose names differ if their letter case does",
    "ignore_case": "a column whose names are the same in any letter case",
    "not_missing": 'a value that only looks like "no value"',
}
KEYS = (*READING_OPTIONS, *LIST_OPTIONS, *INIT_OPTIONS, "task")
UNUSED_BY_KERAS = ("jax", "matplotlib", "sklearn")  # which would spend seconds on them
RUN_HELP = """\
Runs config.yaml on all cores, and writes results/report.html. All flags go to Snakemake, such as
--configfile FILE, --cores N, --dry-run and --profile profiles/slurm; `snakemake --help` lists them.
`layerlab run clean` removes the results that the config no longer needs."""


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"layerlab {version('layerlab')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="layerlab", description="Find how deep and how wide a dense network should be."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="write a config for a table")
    init.add_argument("source", nargs="?", help="a file, a URL or sklearn:NAME")
    init.add_argument("--target", help="the column to predict: a name or a 0-based position")
    init.add_argument("--task", help="classification or regression")
    init.add_argument("--from", dest="old", type=Path, help="a comparison_of_dnn config to convert")
    init.add_argument("-o", "--output", type=Path, default=Path("config.yaml"))

    commands.add_parser("run", help="run the pipeline", description=RUN_HELP)

    predict = commands.add_parser("predict", help="predict from an exported model")
    predict.add_argument(
        "model", type=Path, help="results/STUDY for its winner, or a model's folder"
    )
    predict.add_argument("table", type=Path, help="the rows to predict")
    predict.add_argument(
        "-o", "--output", default="predictions.csv", help="a file, or - for stdout"
    )

    predict.add_argument("--explain", action="store_true", help="add each row's main reasons")
    for command, lists in ((init, LIST_OPTIONS | INIT_OPTIONS), (predict, LIST_OPTIONS)):
        for option, meaning in READING_OPTIONS.items():
            command.add_argument(_flag(option), help=meaning)
        for option, meaning in lists.items():
            command.add_argument(_flag(option), action="append", help=f"{meaning}; repeatable")
    return parser


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def main() -> None:
    if sys.argv[1:2] == ["run"] and sys.argv[2:3] not in (["-h"], ["--help"]):
        try:
            _run(sys.argv[2:])
        except LayerlabError as error:
            sys.exit(f"layerlab: {error}")
    arguments = _parser().parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a column name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    keys = {key: value for key in KEYS if (value := getattr(arguments, key, None)) is not None}
    if "units" in keys:
        keys["units"] = dict(pair.partition("=")[::2] for pair in keys["units"])
    try:
        if arguments.command == "init":
            require_snakemake()
            from layerlab.starter.command import init

            print(init(arguments.source, arguments.target, arguments.old, keys, arguments.output))
        else:
            os.environ.setdefault("CUDA_VISIBLE_DEVICES", "-1")  # for models of early formats
            sys.modules.update(dict.fromkeys(UNUSED_BY_KERAS))  # type: ignore[arg-type]
            from layerlab.predict.command import predict

            predict(arguments.model, arguments.table, keys, arguments.explain, arguments.output)
    except (LayerlabError, OSError) as error:
        sys.exit(f"layerlab: {_as_options(str(error))}")
    except KeyboardInterrupt:
        sys.exit(130)


def _as_options(message: str) -> str:
    """The reader names config keys, which are options here."""

    def options(match: re.Match[str]) -> str:
        flag, given = _flag(match[1]), match[2] or ""
        if not given.startswith(("[", "{")):
            return f"`{flag} {given}`" if given else f"`{flag}`"
        # Each is a string in JSON or a bare word, and in a mapping has a value.
        items = re.findall(r'("(?:\\.|[^"\\])*"|[^\s,]+)(?:: ([^\s,]+))?', given[1:-1])
        texts = [
            re.sub(r'^"|"$|\\(.)', r"\1", item) + (value and f"={value}") for item, value in items
        ]
        return "`" + " ".join(f"{flag}{' ='[t[:1] == '-']}{shlex.quote(t)}" for t in texts) + "`"

    return re.sub(rf"`(?:data\.)?({'|'.join(KEYS)})(?:: ([^`]+))?`", options, message)


def _run(flags: list[str]) -> None:
    # Snakemake reads these first, but gives no line for a mistake, and sets no limit on aliases.
    given = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    given.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    for file in given.parse_known_args(flags)[0].configfile:
        from layerlab.config.loading import read_yaml

        read_yaml(file)
    try:  # Snakemake needs a cache folder
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "snakemake")
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except (OSError, RuntimeError):
        os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake/cache").resolve())
    # The profiles that ship with layerlab can be named from any folder.
    flags = [
        str(WORKFLOW / flag) if flag == "profiles/slurm" and not Path(flag).exists() else flag
        for flag in flags
    ]
    if not any(flag.startswith(("-c", "--cores", "-j", "--jobs", "--profile")) for flag in flags):
        flags = ["--cores", "all", *flags]
    require_snakemake()
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", SNAKEFILE]
    os.execv(sys.executable, [*command, *flags])
