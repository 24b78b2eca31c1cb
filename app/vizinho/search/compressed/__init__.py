"""Wide rows that are mostly zeros, such as hashed text: how they are held, and their finder."""
