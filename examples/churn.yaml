# docs/examples/churn.md
studies:
  churn:
    title: Who will leave?
    data: {source: examples/tables/churn.csv, target: churn}
    effort: quick
    verdict:
      costs: {"yes": 5, "no": 1}  # losing a customer, and an offer to one who would have stayed
