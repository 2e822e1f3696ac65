"""A module as the one graph that every converter starts from."""
