title: How far the optimal portfolio's risk moves (CXZ Figure 4)
description: >-
  Chen, Xu and Zähle, section 6.4.2. Five lognormal assets, no short sales, and the optimal value of the
  Markowitz problem. The paper does not give its target return, so this has one that every level can reach,
  and the minimum-variance portfolio, which is the only one with a proved bound.
seed: 4
replications: 1000
sample_sizes: [1000]
models:
  # The mean and the covariance are those of the logarithms. Give each a `seed` of its own for another draw.
  - {kind: lognormal, dim: 5, mean: {kind: random}, covariance: {kind: wishart}}
contaminations:
  # Adds level times a second random mean and covariance to those of the model.
  - kind: shift
    levels: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
    mean: {kind: random}
    covariance: {kind: wishart}
estimators: [sample]
losses: []
statistics:
  # A replicate counts as failed if its target is outside the range of the sample means.
  - {kind: portfolio_value, target: 1}
  - portfolio_value
