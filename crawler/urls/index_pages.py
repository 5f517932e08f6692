"""Recognise the page that stands for a folder or a site. The patterns are valid in Python and in SQL."""

import re

#: The file that a server sends for a folder, such as `index.html` or `Default.aspx`.
INDEX_FILE = r"(?i:(?:index|default)(?:\.\w+)+)"
# These may also be ordinary pages, such as a wiki's `Home`.
_INDEX_NAME = r"(?i:(?:index|default|home)(?:\.\w+)*)?"
#: The whole URL of a site's home page.
HOME_PAGE = f"[^/]*//[^/]*/{_INDEX_NAME}"

_is_index_name = re.compile(_INDEX_NAME).fullmatch
_is_home_page = re.compile(HOME_PAGE).fullmatch


def is_index_page(url: str, folder: str) -> bool:
    """Return whether the URL is the folder itself or its index page."""
    return (url + "/").startswith(folder) and bool(_is_index_name(url[len(folder) :]))


def is_home_page(url: str) -> bool:
    return bool(_is_home_page(url))
