"""Model parts that both methods share."""
