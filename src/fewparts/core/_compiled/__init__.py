"""The compiled side of coding and learning. Queries and atoms have unit length in the engine."""
