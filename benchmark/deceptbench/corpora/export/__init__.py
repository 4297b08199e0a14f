"""A dataset as files, for training and predicting somewhere else."""
