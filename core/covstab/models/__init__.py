"""What is drawn: models, their covariances, and contaminations of them."""
