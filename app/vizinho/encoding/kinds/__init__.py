"""An encoder for each kind of column."""
