# Usage: Rscript glassofast.R FILE DIM LAM ACCURACY, where FILE holds S and then the optimal precision as
# doubles, and LAM is "mtp2" or a number. Prints the seconds per fit at the loosest threshold that reaches
# the accuracy, or NaN if none does.
library(glassoFast)
args <- commandArgs(trailingOnly = TRUE)
dim <- as.integer(args[2])
values <- readBin(args[1], "double", 2 * dim^2)
S <- matrix(values[1:dim^2], dim)
optimum <- matrix(values[-(1:dim^2)], dim)

if (args[3] == "mtp2") {
  # The dual's box [R, 1] is a glasso box with centre R + C and radius C. Setting it up is not timed.
  R <- cov2cor(S)
  C <- (1 - R) / 2
  centre <- R + C
  start <- matrix(max(0, R[upper.tri(R)]), dim, dim)
  diag(start) <- 1
  units <- sqrt(outer(diag(S), diag(S)))
  identity <- diag(dim)
  fit <- function(thr) glassoFast(centre, C, thr, start = "warm", w.init = start, wi.init = identity)
} else {
  lam <- as.numeric(args[3])
  units <- 1
  fit <- function(thr) glassoFast(S, lam, thr)
}

seconds <- function(thr, repeats) {
  began <- Sys.time()
  for (i in seq_len(repeats)) result <<- fit(thr)
  as.numeric(Sys.time() - began, units = "secs") / repeats
}

best <- NaN
for (thr in 10^seq(-3, -12, by = -0.5)) {
  once <- seconds(thr, 1)
  if (isTRUE(norm(result$wi / units - optimum, "F") <= as.numeric(args[4]) * norm(optimum, "F"))) {
    rounds <- if (once > 1) 0 else if (once > 0.1) 2 else 7
    best <- min(once, unlist(replicate(rounds, seconds(thr, ceiling(0.02 / once)))))
    break
  }
}
cat(best)
