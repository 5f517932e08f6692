"""Parse: complete a record from its content."""

from crawler import clock
from crawler.records import Outcome, Parse, Record


def attach_parse(record: Record, parse: Parse) -> None:
    """A page that only sends its reader on becomes a redirect, as in Nutch."""
    fetch = record.fetch
    if parse.refresh and parse.refresh != fetch.url:
        fetch.outcome, fetch.redirect, fetch.reason = Outcome.REDIRECT_PERM, parse.refresh, "meta refresh"
    else:
        record.parse, record.parsed_at = parse, clock.now()
