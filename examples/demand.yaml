# docs/examples/demand.md
studies:
  demand:
    title: How much will we sell?
    data: {source: examples/tables/demand.csv, target: sold, id: date}
    split: {time: date}  # every score is for later days than a model learnt from
    effort: quick
    verdict: {metric: mae}
