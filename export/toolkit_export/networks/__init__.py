"""Any vision network, from its file to a model with a contract, cases and gates."""
