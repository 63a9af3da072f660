"""The kernel of the edge-preserving filter."""
