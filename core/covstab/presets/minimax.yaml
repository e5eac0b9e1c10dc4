title: The best possible risk, for diagonal and for all matrices (SGJ Proposition 3)
description: >-
  Soloff, Guntuboyina and Jordan show that the least worst-case risk is of order 1 / n over diagonal matrices,
  where the scaled variances reach sqrt(n / (n - 2)) - 1. Over all matrices it is at least
  sqrt(1 + (dim + 1) / n) - 1, the risk of the Bayes rule under an inverse Wishart prior. The second model is
  one draw from that prior. The sample covariance has no inverse while n is below dim, and fails there.
seed: 8
replications: 400
sample_sizes: [5, 10, 25, 100, 400]
center: false  # The proposition takes the mean as known to be zero.
models:
  - {kind: normal, dim: 50, covariance: {kind: diagonal}}
  # The prior has dim + 1 degrees of freedom, so change the two together. `seed: [0, 1, 2]` gives more draws.
  - {kind: normal, dim: 50, covariance: {kind: wishart, df: 51, inverse: true}}
estimators:
  - diagonal
  - {kind: diagonal, scaled: true}
  - bayes
  - sample
losses: [symmetrized_stein]
