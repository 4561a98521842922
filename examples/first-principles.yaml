# "ML From First Principles: Identifying Iris Types" (2022): a 4-4-3 sigmoid network under
# full-batch gradient descent. Its text gives no seed, rates or scaling, so these are our own.
title: A sigmoid network from first principles

studies:
  first_principles:
    data: {source: "sklearn:iris", target: target}
    # 113 rows to train on and 37 to test on
    split: {method: holdout, test: 0.247, validation: 0, repeats: 20, stratify: false, duplicates: ignore}
    training:
      scaling: none
      activation: sigmoid
      output_activation: sigmoid
      loss: binary_crossentropy
      optimizer: sgd
      batch_size: full
      epochs: 3000
      watch_test: true  # accuracy per class by epoch
    networks:
      - {name: too slow, layers: [4], training: {learning_rate: 0.03}}
      - {name: right, layers: [4], training: {learning_rate: 1}}
      - {name: unstable, layers: [4], training: {learning_rate: 30}}
    baselines: [constant, linear]
    gradients: {network: right, iterations: 1000}
    references:  # it reports 36 or 37 of 37 right
      - {model: right, source: the article, values: {test_accuracy: 0.973}}
