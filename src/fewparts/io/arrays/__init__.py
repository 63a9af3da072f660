"""Files of arrays become `Variable`s, and arrays become files."""
