"""The pixels of one image file."""
