"""Errors that are told to the user in one message, with no traceback, and the exit statuses."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    WRONG_INPUT = 2
    NEEDS_ATTENTION = 3
    INTERRUPTED = 130


class CobnutError(Exception):
    """The work failed. The message gives the cause and, where there is one, the fix."""

    status = Exit.FAILED


class InputError(CobnutError):
    """An argument, a file or a setting is wrong."""

    status = Exit.WRONG_INPUT
