# Prints the least nanoseconds for a sweep in a long chain of tmvtnorm's Gibbs sampler, or nothing if
# that package is missing. The argument is D; the input is the mean, the bounds and the covariance.
if (!suppressMessages(requireNamespace("tmvtnorm", quietly = TRUE))) quit()
dim <- as.integer(commandArgs(trailingOnly = TRUE))
numbers <- matrix(scan(file("stdin"), quiet = TRUE), nrow = dim)
covariance <- numbers[, -(1:3)]
sweeps <- 200000 %/% dim
forms <- list(covariance = list(sigma = covariance), precision = list(H = solve(covariance)))
for (form in names(forms)) {
  arguments <- c(forms[[form]], list(
    n = sweeps, mean = numbers[, 1], lower = numbers[, 2], upper = numbers[, 3], algorithm = "gibbs"
  ))
  seconds <- replicate(4, {
    start <- Sys.time()
    do.call(tmvtnorm::rtmvnorm, arguments)
    as.numeric(Sys.time() - start, units = "secs")
  })
  cat(sprintf("tmvtnorm, by the %s\t%f\n", form, 1e9 * min(seconds) / sweeps))
}
