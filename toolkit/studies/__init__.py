"""What both trains and evaluates."""
