"""Words and draws what a result's tables hold. It computes no statistic."""
