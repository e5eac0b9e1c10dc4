title: The rate at which the MTP2 estimator converges (SGJ Theorems 1, 2 and 4)
description: >-
  Soloff, Guntuboyina and Jordan show that the symmetrized Stein loss is at most of order sqrt(log(dim) / n),
  that no estimator does better on every M-matrix, and that even a diagonal truth leaves the rate at
  1 / sqrt(n) while dim is above a multiple of sqrt(n). The sample variances alone reach 1 / n there.
seed: 5
replications: 20
sample_sizes: [25, 50, 100, 200, 400]
center: false  # The theorems take the mean as known to be zero.
models:
  # As many variables as rows.
  - {kind: normal, dim_ratio: 1, covariance: {kind: diagonal}}                 # Theorem 4
  - {kind: normal, dim_ratio: 1, covariance: {kind: bipartite, epsilon: 0.1}}  # Theorem 2's family (18)
  - {kind: normal, dim_ratio: 1, covariance: {kind: ar1, rho: 0.5}}            # Theorem 1
  - {kind: uniform, dim_ratio: 1, covariance: {kind: ar1, rho: 0.5}}           # Sub-Gaussian rows
  # With dim held fixed the loss falls faster.
  - {kind: normal, dim: [10, 40, 160], covariance: {kind: diagonal}}
estimators: [mtp2, diagonal]
# The risk table has Theorem 1's bound once n is at least 576 gamma^2 log(dim), which takes thousands of rows.
# {kind: symmetrized_stein, target: correlation} scores the correlation matrix instead.
losses: [symmetrized_stein]
