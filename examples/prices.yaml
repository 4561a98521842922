# docs/examples/prices.md
studies:
  prices:
    title: What will a house sell for?
    data:
      source: examples/tables/houses.csv
      target: price
      test: examples/tables/later-sales.csv  # scored once, after every choice
    effort: quick
    verdict: {metric: rmsle}  # errors as a share of the price
