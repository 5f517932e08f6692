"""Read the text files that users write."""

from pathlib import Path

from w3lib.encoding import html_to_unicode

from crawler.errors import InputError


def read_text(path: Path) -> str:
    """Return the file's text, whatever its byte order mark."""
    try:
        return html_to_unicode("text/plain; charset=utf-8", path.read_bytes())[1]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
