title: Recovering a gene network under contamination (CXZ Figure 3)
description: >-
  Chen, Xu and Zähle, section 6.3.2, with 100 genes. The graph here is synthetic, a scale-free tree, because
  the BRCA precision matrix that the paper uses is not available. So the numbers are not those of the paper.
seed: 3
replications: 100
sample_sizes: [1000, 1500, 2000]
center: false  # The mean is known to be zero.
models:
  # For your own precision matrix, a square table with or without gene names, replace the line below with
  #   - {kind: normal, covariance: {kind: precision, data: {path: precision.csv}}}
  - {kind: normal, dim: 100, covariance: {kind: scale_free}}
contaminations:
  # Adds level times a random covariance to that of the model.
  - kind: shift
    levels: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
    covariance: {kind: wishart}
estimators:
  - {kind: glasso, lam: [0.01, 0.03, 0.05, 0.07, 0.1]}
# The share of entries that are rightly zero or not. edge_precision and edge_recall tell its two errors apart.
losses: [structure_accuracy]
statistics: [precision]
