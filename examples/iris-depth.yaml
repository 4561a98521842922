# Keisuke Sato, "Toward understanding DNN (deep neural network) well: iris dataset" (2022).
# The figures are from the logs in github.com/ksk0629/comparison_of_dnn (MIT licence).
# The article counts the output layer, so its nine layers are eight here.
title: Depth on Iris, replayed and repeated

studies:
  iris_article: &article
    title: The article's own seed
    data: {source: "sklearn:iris", target: target}
    seed: 57
    replay: true  # the article's split, initial weights and batch order
    split: {method: holdout, test: 0.25, validation: 0.25}
    training:
      scaling: none
      activation: relu
      optimizer: adam
      learning_rate: 0.001
      schedule: constant
      batch_size: 4
      epochs: 1000
      patience: 5
      restore_best: false  # the article keeps the last weights
    networks:
      - layers: [4]
      - layers: [8]
      - layers: [16]
      - layers: [32]
      - layers: [16, 9]
      - {layers: [14, 9, 4], training: {epochs: 300}}
      - {layers: [12, 8, 6, 4], training: {epochs: 300}}
      - {layers: [10, 8, 6, 4, 4], training: {epochs: 300}}
      - {layers: [10, 6, 6, 6, 4, 4], training: {epochs: 300}}
      - {layers: [8, 6, 6, 6, 4, 4, 4], training: {epochs: 300}}
      - {layers: [8, 6, 6, 4, 4, 4, 4, 4], training: {epochs: 300}}
    references:
      - {model: "4", source: Keisuke Sato, values: {test_loss: 0.157, test_accuracy: 0.947, epochs: 565}}
      - {model: "8", source: Keisuke Sato, values: {test_loss: 0.0392, test_accuracy: 0.974, epochs: 542}}
      - {model: "16", source: Keisuke Sato, values: {test_loss: 0.0426, test_accuracy: 1.0, epochs: 346}}
      - {model: "32", source: Keisuke Sato, values: {test_loss: 0.0473, test_accuracy: 0.974, epochs: 312}}
      - {model: "16-9", source: Keisuke Sato, values: {test_loss: 0.0689, test_accuracy: 0.974, epochs: 171}}
      - {model: "14-9-4", source: Keisuke Sato, values: {test_loss: 0.1152, test_accuracy: 0.947, epochs: 217}}
      - {model: "12-8-6-4", source: Keisuke Sato, values: {test_loss: 0.0752, test_accuracy: 0.974, epochs: 119}}
      - {model: "10-8-6-4-4", source: Keisuke Sato, values: {test_loss: 0.1192, test_accuracy: 0.947, epochs: 72}}
      - {model: "10-6-6-6-4-4", source: Keisuke Sato, values: {test_loss: 0.0467, test_accuracy: 0.974, epochs: 131}}
      - {model: "8-6-6-6-4-4-4", source: Keisuke Sato, values: {test_loss: 1.0986, test_accuracy: 0.316, epochs: 6}}
      - {model: "8-6-6-4-4-4-4-4", source: Keisuke Sato, values: {test_loss: 1.0986, test_accuracy: 0.316, epochs: 6}}

  iris_seeds:  # seeds 57 to 106, each as the article would have run it
    <<: *article
    title: Fifty seeds, for both split and weights
    split: {method: holdout, test: 0.25, validation: 0.25, repeats: 50}

  iris_weights:
    <<: *article
    title: The article's split, with fifty sets of weights
    split: {method: holdout, test: 0.25, validation: 0.25, repeats: 50, vary: weights}
    baselines: []

  iris_splits:
    <<: *article
    title: The article's weights, on fifty splits
    split: {method: holdout, test: 0.25, validation: 0.25, repeats: 50, vary: split}
    baselines: []
