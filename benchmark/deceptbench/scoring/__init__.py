"""From predictions and gold labels to scores, intervals and tests."""
