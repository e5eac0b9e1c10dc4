# Usage: Rscript qgraph.R FILE N DIM COUNT CORRELATION, where FILE holds the rows and then COUNT resamples'
# row numbers as doubles, and CORRELATION is "cor" or "cor_auto". It does what bootnet does for a resample.
# Prints the seconds for one, and then each graph's pairs as 0 or 1.
suppressMessages(library(qgraph))
args <- commandArgs(trailingOnly = TRUE)
n <- as.integer(args[2])
dim <- as.integer(args[3])
count <- as.integer(args[4])
values <- readBin(args[1], "double", n * (dim + count))
rows <- matrix(values[1:(n * dim)], n, byrow = TRUE, dimnames = list(NULL, paste0("v", 1:dim)))
picks <- matrix(values[-(1:(n * dim))], n)
correlation <- if (args[5] == "cor") cor else function(x) cor_auto(x, verbose = FALSE)

graph <- function(resample) {
  R <- correlation(rows[picks[, resample], ])
  suppressWarnings(suppressMessages(EBICglasso(R, n, verbose = FALSE)))
}

invisible(graph(1))
began <- Sys.time()
graphs <- lapply(seq_len(count), graph)
cat(as.numeric(Sys.time() - began, units = "secs") / count, "\n")
for (each in graphs) cat(as.integer(each[lower.tri(each)] != 0), "\n")
