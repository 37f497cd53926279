"""The `.wandb` log of Weights & Biases."""
