"""Where a runner runs: set-up and launch."""
