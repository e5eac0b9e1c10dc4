# Samples and calls glassoFast, and nothing else. Prints its seconds.
# Arguments: folder, replications, then sample sizes, levels and penalties, each joined by commas.
library(glassoFast)
arguments <- commandArgs(trailingOnly = TRUE)
numbers <- function(text) as.numeric(strsplit(text, ",")[[1]])
covariance <- as.matrix(read.table(file.path(arguments[1], "covariance.txt")))
direction <- as.matrix(read.table(file.path(arguments[1], "direction.txt")))

start <- proc.time()[["elapsed"]]
for (n in numbers(arguments[3])) {
  for (level in numbers(arguments[4])) {
    factor <- chol(covariance + level * direction)
    for (replicate in seq_len(numbers(arguments[2]))) {
      rows <- matrix(rnorm(n * nrow(factor)), n) %*% factor
      scatter <- crossprod(rows) / n
      for (lam in numbers(arguments[5])) glassoFast(scatter, lam, thr = 1e-5)
    }
  }
}
cat(proc.time()[["elapsed"]] - start)
