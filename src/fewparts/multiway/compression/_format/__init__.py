"""What the bytes of a compressed array mean. Files depend on every detail, so none may change.

Nothing here makes a choice that a reader must repeat. Readers raise ValueError, or whatever
`struct` and `lzma` raise, on bytes that cannot have been written, and allocate no more than a
small multiple of a tile.
"""
