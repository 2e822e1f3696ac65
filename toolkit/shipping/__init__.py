"""The skin model's parity gates, its export, its app packages and its model card."""
