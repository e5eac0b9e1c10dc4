title: Three estimators, with and without bad cells
description: >-
  Twenty variables, each correlated with its neighbours, of whose values 1% or 3% are moved by six standard
  deviations.
seed: 7
replications: 200
sample_sizes: [50, 200]
models:
  - {kind: normal, dim: 20, covariance: {kind: ar1, rho: 0.7}}
contaminations:
  - {kind: outlier_cells, levels: [0.01, 0.03], size: 6}
estimators:
  - {kind: sample}
  - {kind: glasso, lam: 0.05}
  - {kind: mtp2}
losses: [symmetrized_stein, frobenius_precision]
statistics: [covariance, precision, top_eigenvalue]
