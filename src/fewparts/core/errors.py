"""The error for a user's mistake."""


class InputError(ValueError):
    """Something wrong with the data, a file or an option, said in one sentence with its remedy."""
