title: How far the MTP2 estimator moves under contamination
description: >-
  In neither paper: the experiment of Chen, Xu and Zähle on the estimator of Soloff, Guntuboyina and Jordan.
  No bound on its stability is proved, so go by the measured slope and the sensitivity.
seed: 9
replications: 100
sample_sizes: [100, 400]
models:
  - {kind: normal, dim: 30, covariance: {kind: ar1, rho: 0.7}}  # Its precision is an M-matrix.
contaminations:
  # Adds level times a random covariance to that of the model.
  - kind: shift
    levels: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
    covariance: {kind: wishart}
  # Moves this share of the cells by six standard deviations.
  - {kind: outlier_cells, levels: [0.005, 0.01, 0.02, 0.03, 0.05]}
estimators:
  - sample
  - {kind: glasso, lam: 0.1}
  - mtp2
  - {kind: mtp2, scatter: rank}  # Fitted to a robust, rank-based scatter matrix.
losses: [symmetrized_stein]
statistics: [precision, covariance]
