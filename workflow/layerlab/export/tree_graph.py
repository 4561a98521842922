"""CatBoost's trees as an ONNX graph. Its own export cannot hold categories.

All nodes of a tree's level ask the same question. So each distinct question is answered once for a
row, and a tree's answers are the bits of its leaf's number.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto

from layerlab.data.table import Column
from layerlab.export.graphs import Graph
from layerlab.files import read_json
from layerlab.fitted import TreeModel, tree_rows
from layerlab.predict.members import INPUT

PROBED_ROWS = 2_000


def tree_graph(model: TreeModel, columns: list[Column]) -> bytes:
    """Its inputs are `Preparation.native`'s numbers, and then its codes."""
    with tempfile.TemporaryDirectory() as folder:
        model.trees.save_model(file := f"{folder}/trees.json", "json")
        stored = read_json(Path(file))
    g, trees = Graph(), stored["oblivious_trees"]
    splits = [tree["splits"] or [] for tree in trees]
    asked = {
        split["split_index"]: (tree, level)
        for tree, levels in enumerate(splits)
        for level, split in enumerate(levels)
    }
    of_numbers = {
        index: split
        for index, (tree, level) in asked.items()
        if (split := splits[tree][level])["split_type"] == "FloatFeature"
    }
    of_codes = {index: place for index, place in asked.items() if index not in of_numbers}

    # Questions × rows. The first is never true, and pads the shallower trees.
    by_input = g.Transpose(INPUT)
    inputs = [0, *(split["float_feature_index"] for split in of_numbers.values())]
    borders = np.array([np.inf, *(split["border"] for split in of_numbers.values())])
    answers = g.Greater(g.Gather(by_input, inputs), borders[:, None])
    if of_codes:
        looked_up = _category_answers(g, by_input, model, columns, np.array([*of_codes.values()]))
        answers = g.Concat(answers, looked_up, axis=0)
    answers = g.Cast(answers, to=TensorProto.UINT8)

    places = {index: place for place, index in enumerate([*of_numbers, *of_codes], 1)}
    depth, bits = max(1, *map(len, splits)), []
    for level in range(depth):
        own = [places[one[level]["split_index"]] if level < len(one) else 0 for one in splits]
        shifted = g.BitShift(answers, np.uint8(level), direction="LEFT")
        bits.append(g.Gather(shifted, own))
    leaf = bits[0]
    for bit in bits[1:]:
        leaf = g.BitwiseOr(leaf, bit)
    return _summed(g, g.Cast(leaf, to=TensorProto.INT32), stored, depth, model)


def _summed(g: Graph, leaf: str, stored: dict[str, Any], depth: int, model: TreeModel) -> bytes:
    """`leaf` is trees × rows."""
    trees, (scale, biases) = stored["oblivious_trees"], stored["scale_and_bias"]
    width = len(trees[0]["leaf_values"]) // 2 ** len(trees[0]["splits"] or [])
    leaves = np.zeros((len(trees), 2**depth, width))
    for own, tree in zip(leaves, trees, strict=True):
        own.flat[: len(tree["leaf_values"])] = scale * np.array(tree["leaf_values"])
    if width == 1:
        sums = g.Transpose(g.ReduceSum(g.GatherElements(leaves[..., 0], leaf, axis=1), [0]))
    else:
        starts = np.arange(len(trees), dtype=np.int32)[:, None] * 2**depth
        chosen = g.Gather(leaves.reshape(-1, width), g.Add(leaf, starts))
        sums = g.ReduceSum(chosen, [0], keepdims=0)
    sums, outputs = g.Add(sums, np.array(biases or [0], float)), width
    if not model.numeric:
        if width == 1:  # the second class's log odds
            sums, outputs = g.Mul(sums, [0.0, 1.0]), 2
        sums = g.Softmax(sums)
    inputs = len(model.preparation.scales) + len(model.preparation.categories)
    return g.model(sums, inputs, outputs, len(trees) * width)


def _category_answers(
    g: Graph, by_input: str, model: TreeModel, columns: list[Column], asked: np.ndarray
) -> str:
    """`asked` holds each question's tree and level. CatBoost hashes codes and encodes them by their
    targets, but each question is about one column. So it is put to every code, and looked up."""
    tables, inputs = [np.zeros(0, bool)] * len(asked), np.zeros(len(asked), int)
    for place, category in enumerate(model.preparation.categories):
        # From the missing value's -1 to the code of an unseen one.
        codes = np.arange(-1, len(columns[category.column].levels) + 1)
        blocks = []
        for block in np.array_split(codes, len(codes) // PROBED_ROWS + 1):
            values = np.zeros((len(block), len(columns)))
            values[:, category.column] = block
            leaves = model.trees.calc_leaf_indexes(tree_rows(model.preparation, values))
            blocks.append(leaves[:, asked[:, 0]] >> asked[:, 1] & 1 == 1)
        for question, answers in enumerate(np.concatenate(blocks).T):
            if not place or answers.any() != answers.all():
                tables[question], inputs[question] = answers, len(model.preparation.scales) + place
    starts = np.cumsum([1, *map(len, tables)])[:-1, None]
    codes_asked = g.Cast(g.Gather(by_input, inputs), to=TensorProto.INT64)
    return g.Gather(np.concatenate(tables), g.Add(codes_asked, starts))
