"""Download handlers, one for each kind of URL, and what they need to connect."""
