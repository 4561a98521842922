# Keisuke Sato, "Toward understanding DNN (deep neural network) well: California housing dataset"
# (2022). The figures are from the logs in github.com/ksk0629/comparison_of_dnn (MIT licence).
# scikit-learn downloads the table on first use.
title: Depth on California housing

studies:
  california_article:
    title: The article's protocol, over ten seeds
    data: &table {source: "sklearn:california_housing", target: MedHouseVal}
    seed: 57  # replicate 0 has the article's split, initial weights and batch order
    replay: true
    split: {method: holdout, test: 0.25, validation: 0.25, repeats: 10}
    training:
      scaling: none
      activation: relu
      optimizer: adam
      learning_rate: 0.001
      schedule: constant
      batch_size: 4
      epochs: 100
      patience: 5
      restore_best: false  # the article keeps the last weights
    networks:  # 72-36 and 64-32-16-8-4 are of equal size
      - {layers: [8, 4], training: {epochs: 30}}
      - layers: [72, 36]
      - layers: [16, 8, 4]
      - layers: [32, 16, 8, 4]
      - layers: [64, 32, 16, 8, 4]
      - layers: [128, 64, 32, 16, 8, 4]
    references:
      - {model: "8-4", source: Keisuke Sato, values: {test_loss: 0.5956, epochs: 21}}
      - {model: "72-36", source: Keisuke Sato, values: {test_loss: 0.5546, epochs: 23}}
      - {model: "16-8-4", source: Keisuke Sato, values: {test_loss: 0.5298, epochs: 33}}
      - {model: "32-16-8-4", source: Keisuke Sato, values: {test_loss: 1.2001, epochs: 30}}
      - {model: "64-32-16-8-4", source: Keisuke Sato, values: {test_loss: 0.5124, epochs: 33}}
      - {model: "128-64-32-16-8-4", source: Keisuke Sato, values: {test_loss: 1.3774, epochs: 7}}

  california_defaults:
    title: The same networks under layerlab's fixed recipe
    data: *table
    seed: 57
    training: {learning_rate: 0.005, target_scale: linear}
    networks:
      - layers: [8, 4]
      - layers: [72, 36]
      - layers: [16, 8, 4]
      - layers: [32, 16, 8, 4]
      - layers: [64, 32, 16, 8, 4]
      - layers: [128, 64, 32, 16, 8, 4]
