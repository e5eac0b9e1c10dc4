title: MTP2 when some partial correlations are negative (SGJ Theorem 7)
description: >-
  Soloff, Guntuboyina and Jordan show that the estimator then converges to the attractive part of the truth,
  which is the nearest model with no negative partial correlation. Its loss against the truth itself levels off.
seed: 7
replications: 50
sample_sizes: [100, 400, 1600, 6400, 25600]
center: false  # The theorem takes the mean as known to be zero.
models:
  # About half of the edges are negative. With `signs: positive` the two losses are the same.
  - {kind: normal, dim: 50, covariance: {kind: random, degree: 3, signs: mixed}}
estimators: [mtp2, sample]
losses:
  - {kind: symmetrized_stein, target: attractive}
  - symmetrized_stein
