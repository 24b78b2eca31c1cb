"""A version's rows spread over Ray actors."""
