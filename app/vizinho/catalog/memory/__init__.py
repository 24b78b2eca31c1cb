"""A version's rows in this process's memory."""
