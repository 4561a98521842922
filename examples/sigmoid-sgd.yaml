# "Dense Neural Network Based Categorization of Iris Data": three all-sigmoid networks under SGD.
# It gives no seed, so we run fifty. It writes its losses as sums over the three outputs (halved,
# for squared error), but trains with Keras, which takes their mean. So do we.
title: Sigmoid networks under plain SGD

studies:
  sigmoid_sgd:
    data: {source: "sklearn:iris", target: target}
    split: {method: holdout, test: 0.2, validation: 0, repeats: 50, stratify: false, duplicates: ignore}
    training:
      scaling: none
      activation: sigmoid
      output_activation: sigmoid
      optimizer: sgd
      learning_rate: 0.01
      batch_size: 10
      epochs: 200
      watch_test: true  # test accuracy by epoch, for the plots only
    networks:
      - {name: configuration 1, layers: [4], training: {loss: mse}}
      - {name: configuration 2, layers: [4], training: {loss: mse, learning_rate: 1}}
      - {name: configuration 3, layers: [10], training: {loss: binary_crossentropy}}
    verdict: {metric: accuracy}
    references:
      - {model: configuration 1, source: the article, values: {train_accuracy: 0.358, test_accuracy: 0.233}}
      - {model: configuration 2, source: the article, values: {train_accuracy: 0.975, test_accuracy: 0.966}}
      - {model: configuration 3, source: the article, values: {train_accuracy: 0.858, test_accuracy: 0.9}}
