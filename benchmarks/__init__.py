"""Speed and accuracy against peers, each measured in one run."""
