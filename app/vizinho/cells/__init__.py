"""What a piece of text means: a number, a date or no value."""
