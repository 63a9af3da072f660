"""What a fitted model is, where its input came from, and the table of methods.

`methods` imports nothing heavy, as the command's help needs it.
"""
