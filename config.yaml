# yaml-language-server: $schema=docs/config.schema.json
# Example studies, which need no download. docs/configuration.md describes every key.
title: How deep and how wide?

studies:
  digits:  # results go to results/digits/
    data:  # with no `networks`, layerlab searches for the depth and width
      source: sklearn:digits  # or a path, or a URL
      target: target

  diabetes:
    title: Diabetes progression
    data:
      source: sklearn:diabetes
      target: target
    networks:  # exactly these
      - grid: {depths: [1, 3], widths: [8, 32]}
      - budget: {parameters: 700, depths: [1, 3]}  # equal size, different depth

  # Keisuke Sato's "Toward understanding DNN (deep neural network) well: iris dataset", exactly.
  iris_article:
    title: The Iris article, replayed
    data:
      source: sklearn:iris
      target: target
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
      restore_best: false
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
