"""What is scored: losses against the truth, statistics, and the distances between their laws."""
