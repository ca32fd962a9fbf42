"""From tables to constraints: the maximum-likelihood fit, its test, and its resamples."""
