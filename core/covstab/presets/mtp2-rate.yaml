title: The rate at which the MTP2 estimator converges (SGJ Theorems 1, 2 and 4)
description: >-
  Soloff, Guntuboyina and Jordan show that the symmetrized Stein loss is at most of order sqrt(log(dim) / n),
  that no estimator does better on every M-matrix, and that the rate stays 1 / sqrt(n) under a diagonal truth
  while dim is above a multiple of sqrt(n). The sample variances alone reach 1 / n there.
seed: 5
replications: 20
sample_sizes: [25, 100, 400, 1600, 6400]
center: false  # The theorems take the mean as known to be zero.
models:
  - {kind: normal, dim: [50, 100, 200], covariance: {kind: diagonal}}                 # Theorem 4
  - {kind: normal, dim: [50, 100, 200], covariance: {kind: bipartite, epsilon: 0.1}}  # Theorem 2, family (18)
  - {kind: normal, dim: [50, 100, 200], covariance: {kind: ar1, rho: 0.5}}            # Theorem 1
  - {kind: uniform, dim: [50, 100, 200], covariance: {kind: ar1, rho: 0.5}}           # Sub-Gaussian rows
estimators: [mtp2, diagonal]
# The risk table has Theorem 1's bound where n is large enough for it to hold.
# {kind: symmetrized_stein, target: correlation} scores the correlation matrix instead.
losses: [symmetrized_stein]
