# "Classification with Keras and the Iris Dataset": one linear hidden layer over five folds.
# It gives no seed and no figures. It reads UCI's iris.data, which differs from scikit-learn's
# Iris in two rows; to use that file, give its path as `source`, with `target: 4`.
title: Five folds, at 20 and 80 epochs

studies:
  kfold:
    data: {source: "sklearn:iris", target: target}
    split: {method: kfold, folds: 5, repeats: 1, validation: 0, stratify: false, duplicates: ignore}
    training:
      scaling: none
      activation: linear
      optimizer: adam
      learning_rate: 0.001
      batch_size: 5
      epochs: [20, 80]
      watch_test: true  # held-out accuracy by epoch; it never feeds back into training
    networks:
      - layers: [10]
    verdict: {metric: accuracy}
