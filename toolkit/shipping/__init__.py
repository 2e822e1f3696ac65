"""The skin model's contract, its parity gates, its export and its model card."""
