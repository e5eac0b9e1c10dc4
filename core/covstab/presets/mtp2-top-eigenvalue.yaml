title: MTP2 inflates the top eigenvalue (SGJ Theorem 5 and Corollary 6)
description: >-
  Soloff, Guntuboyina and Jordan show that, for independent variables, the top eigenvalue of the MTP2 covariance
  grows at least like dim / sqrt(n), while that of the sample covariance stays bounded if dim / n does. They
  suggest that the bias is smaller under equicorrelation, and that thresholding may remove it.
seed: 6
replications: 20
sample_sizes: [40, 80, 160, 320, 640]
center: false  # The theorems take the mean as known to be zero.
models:
  # dim is half of n, so dim / sqrt(n) grows like n ^ 0.5.
  - {kind: normal, dim_ratio: 0.5, covariance: {kind: identity}}
  - {kind: normal, dim_ratio: 0.5, covariance: {kind: equicorrelation, rho: 0.3}}
estimators:
  - sample
  - mtp2
  - {kind: thresholded_mtp2, threshold: 0.1}  # Drops partial correlations below 0.1.
losses:
  - top_eigenvalue_error  # Theorem 5. It keeps its sign.
  - spectral_precision    # Corollary 6
