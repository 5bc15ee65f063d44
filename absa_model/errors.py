"""Errors that a user can put right. Each message names the cause and what to change."""


class AbsaError(Exception):
    """The base of every expected error; the command line prints it as one line."""


class DataError(AbsaError):
    """A file, an example or a text cannot be used as it is."""


class ModelError(AbsaError):
    """A model or a matrix is missing, damaged, or made for something else."""
