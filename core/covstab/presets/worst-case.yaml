title: How far the precision can move at worst (CXZ Theorems 5.1 and 5.3)
description: >-
  The theorems of Chen, Xu and Zähle bound the move over all contaminations of one size. Named contaminations
  stay far below the sensitivity, which is the most that any small one can do, and rare rows far out along the
  worst direction come close to it. The proved constant is far above it, except for the covariance.
seed: 10
replications: 50
sample_sizes: [20000]
center: false  # The mean is known to be zero, as in the sharpest form of the bounds.
models:
  - {kind: normal, dim: 30, covariance: {kind: ar1, rho: 0.7}}
contaminations:
  - {kind: shift, levels: [0.01], covariance: {kind: wishart}}
  - {kind: noise, levels: [0.1]}
  - {kind: outlier_cells, levels: [0.001]}
  - {kind: outlier_rows, levels: [0.001]}
  - {kind: heavy_tails, levels: [0.02]}
  # Within the Mahalanobis radius of 99% of the clean rows, so no outlier screen would see them.
  - {kind: worst_rows, levels: [0.02]}
  # Rarer and further out. Rows that they replace then cost little beside them, which raises the slope.
  - {kind: worst_rows, levels: [0.000001], size: 7}
estimators:
  - sample
  - {kind: glasso, lam: 0.1}
  - mtp2
losses: []
statistics: [precision, covariance]
