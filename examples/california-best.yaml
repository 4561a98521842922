# The strong recipe against boosted trees, with a plain network to show what the recipe buys.
title: Can a network beat boosted trees on California housing?

studies:
  california:
    data: {source: "sklearn:california_housing", target: MedHouseVal}
    split: {folds: 5, repeats: 1}
    networks:
      - {name: plain, layers: [128, 128, 128], training: {learning_rate: 0.005}}
      - {name: strong, layers: [128, 128, 128], training: {recipe: strong}}
