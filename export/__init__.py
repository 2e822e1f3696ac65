"""Any torch module plus a contract, to phone formats and back."""
