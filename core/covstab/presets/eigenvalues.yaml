title: How far the sample eigenvalues move (CXZ Figure 1)
description: >-
  Chen, Xu and Zähle, section 6.1. Ten Gaussian variables with a random mean and covariance are shifted in a
  random direction. By Theorem 5.4 the law of each eigenvalue moves at most in proportion to the input
  distance, whatever the sample size.
seed: 1
replications: 100
sample_sizes: [100, 200, 400, 500]
models:
  # The mean and the matrix are drawn once. Give each a `seed` of its own for another draw.
  - {kind: normal, dim: 10, mean: {kind: random}, covariance: {kind: wishart}}
contaminations:
  # Adds level times a second random mean and covariance to those of the model.
  - kind: shift
    levels: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
    mean: {kind: random}
    covariance: {kind: wishart}
estimators: [sample]
losses: []
statistics:
  - eigenvalues  # All ten, as one vector.
  - eigenvalue   # Each on its own. {kind: eigenvalue, index: [1, 10]} picks some.
