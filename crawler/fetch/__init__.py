"""From a leased URL to a response: download handlers and downloader middlewares."""
