"""Read Nutch's XML files, which are lists of flat records."""

from collections.abc import Iterator
from pathlib import Path

from crawler.config.textfile import read_text
from crawler.errors import InputError


def read_records(path: Path, *, root: str, record: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each record's file and line, and the text of its children by their tags."""
    from lxml import etree

    parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal", remove_comments=True)
    text = read_text(path)
    # XML allows nothing before its declaration, but editors leave blank lines there.
    skipped = text[: len(text) - len(text.lstrip())].count("\n")
    try:
        tree = etree.fromstring(text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        cause = error.msg.partition(", line ")[0]
        raise InputError(f"{path}, line {error.lineno + skipped}: not valid XML: {cause}.") from error
    if tree.tag != root:
        raise InputError(f"{path}, line {tree.sourceline + skipped}: expected <{root}>, not <{tree.tag}>.")
    for element in tree.iterchildren(etree.Element):
        where = f"{path}, line {element.sourceline + skipped}"
        if element.tag != record:
            raise InputError(f"{where}: expected <{record}>, not <{element.tag}>.")
        yield where, {child.tag: (child.text or "").strip() for child in element}
