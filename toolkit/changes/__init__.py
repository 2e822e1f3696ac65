"""What changed between two bundles: answers, contracts, size and latency."""
