"""The pursuit engine's compiled side. Queries and atoms have unit length here."""
