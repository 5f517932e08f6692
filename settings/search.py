"""Where the index is, and the limits on searching it."""

#: `http(s)://host:port/name` of an Elasticsearch or OpenSearch index. Empty means the embedded index in the
#: crawl's folder, which needs no server.
INDEX_URL = ""

#: The backend for each scheme of `INDEX_URL`, by import path.
INDEX_BACKENDS = {
    "http": "indexer.backends.elastic.ElasticBackend",
    "https": "indexer.backends.elastic.ElasticBackend",
}

#: The crawl's folder that is searched when `-dir` is not given. Empty means `./crawl` or, if that is absent,
#: the current folder, where Nutch's step-by-step tutorials leave their index.
SEARCH_DIR = ""

#: Characters in a query. Enough for a pasted error message; each word more is more work for the index.
SEARCH_MAX_QUERY_LENGTH = 500

#: How far into the results a search may go (offset plus limit), in hits. Every hit before a page must be
#: ranked too, and nobody reads this far.
SEARCH_MAX_DEPTH = 1000

#: Characters in a snippet: two lines of a results page.
SEARCH_SNIPPET_LENGTH = 200
