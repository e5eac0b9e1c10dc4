title: The inverse sample covariance against the graphical lasso (CXZ Figure 2)
description: >-
  Chen, Xu and Zähle, section 6.2, in the setting of the preset eigenvalues. Without a penalty the law of the
  precision jumps at the first small shift. With one, Theorem 5.3 bounds its move, and the bound falls as lam
  grows.
seed: 2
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
estimators:
  - sample  # Its precision is the graphical lasso at lam = 0.
  - {kind: glasso, lam: [0.01, 0.03, 0.1, 0.3]}
losses: []
statistics: [precision]
