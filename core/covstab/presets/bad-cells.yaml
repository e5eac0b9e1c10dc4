title: The tuned graphical lasso under bad cells, on the sample and the rank scatter
description: >-
  After Öllerer and Croux (2015). Each replicate chooses its own lam, so neither estimator is favoured by a
  fixed one. With 5% of cells spoiled, four rows in five hold a bad cell. The sample scatter then loses the
  graph, and the rank scatter keeps most of it, at a small cost on clean rows.
seed: 11
replications: 100
sample_sizes: [100, 400]
models:
  # The precision is tridiagonal, so the true graph is a chain.
  - {kind: normal, dim: 30, covariance: {kind: ar1, rho: 0.6}}
contaminations:
  - {kind: outlier_cells, levels: [0.01, 0.05, 0.1], size: 10}
estimators:
  # The table `tuning` has the values of lam that were chosen.
  - {kind: glasso, lam: [cv, ebic]}
  - {kind: glasso, lam: [cv, ebic], scatter: rank}
losses: [stein, edge_recall]
statistics: []
