"""What the page's terms mean, for a reader who did not write the spec."""

TERMS = {
    "symmetrized_stein": "A divergence between the estimate and its target, per variable. It has no units.",
    "top_eigenvalue_error": "The largest eigenvalue of the estimated covariance, less the true one.",
    "structure_accuracy": "The share of the precision's entries that are rightly zero, or rightly not.",
    "log_likelihood": "The Gaussian log-likelihood of a row that the fit has not seen. Higher is better.",
    "portfolio_variance": "The variance, on new rows, of the estimate's optimal long-only portfolio.",
    "risk_ratio": "That portfolio's standard deviation on new rows, over the one that the estimate predicts.",
    "portfolio_weights": "The optimal weights. Moving 10% from one asset to another is a distance of 0.14.",
    "portfolio_value": "Half the variance that the estimate predicts for its optimal portfolio.",
    "distance": "The Kantorovich distance between the laws of a statistic with and without contamination. "
    "An estimator can move little and still be far from the truth.",
    "input distance": "The Fortet-Mourier distance of order 2 between the clean and the contaminated law of "
    "a row. The slope is the distance over this.",
    "outlier_cells": "Bad ticks or probes: single values are moved by several standard deviations (size).",
    "outlier_rows": "Bad days or samples: every value of a row is moved in that way.",
    "shift": "The level times a fixed mean and covariance is added to those of the model.",
    "noise": "Gaussian noise on every value, of the level times the column's standard deviation.",
    "heavy_tails": "A share of the rows is stretched, as a Student t row is from a normal one.",
    "mixture": "A share of the rows comes from another model or period.",
    "equal_weight": "The baseline whose portfolio holds the same amount of every asset.",
    "glasso": "The graphical lasso. A larger penalty, lam, leaves fewer edges.",
    "mtp2": "Maximum likelihood with no negative partial correlation. It needs no tuning.",
    "rank": "Fitted to a robust scatter matrix, made from ranks, in place of the sample covariance.",
}
