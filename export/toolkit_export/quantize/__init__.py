"""What all formats share of reducing precision: the ranking of harm, plans and repair."""
