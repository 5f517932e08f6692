"""Decide what a response is. Servers and file names are often wrong, so the bytes come first."""

from crawler.records import Content


def content_type(content: Content) -> str:
    declared = content.content_type.partition(";")[0].strip().lower()
    return "text/html" if declared in ("", "application/xhtml+xml") else declared
