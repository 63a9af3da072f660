"""Finding images that look like a given one."""
