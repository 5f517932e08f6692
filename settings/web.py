"""The web app."""

#: The name in the page's header and in a browser's list of search engines.
WEB_TITLE = "Cobnut"

#: The address that people use when a proxy stands in front, such as `https://intranet.example/search/`.
#: Its host name is accepted in requests, and feeds link to it. Empty means the address of the request.
WEB_URL = ""

#: Hits from one site on the results page and in its feed when several sites match, as in Nutch. 0 shows all.
WEB_HITS_PER_SITE = 2

#: Hits in one answer. Each needs a snippet, so a longer answer would keep other people waiting.
WEB_MAX_HITS = 200

#: The addresses or networks of proxies whose `WEB_LABELS_HEADER` is believed. Anyone can send a header, so
#: by default nobody is believed.
WEB_TRUSTED_PROXIES: list[str] = []

#: The header in which a trusted proxy lists a person's access labels, separated by commas.
WEB_LABELS_HEADER = "X-Cobnut-Labels"

#: Access labels that every visitor holds, for a server that only people with the right to them can reach.
WEB_LABELS: list[str] = []

#: Who sees the operators' pages, which show errors and URLs that are not in the index. A visitor with the
#: label `cobnut-operator` always does. "local" adds whoever has the link that `cobnut serve` prints;
#: "labelled" adds nobody; "everyone" adds everyone.
WEB_OPERATORS = "local"
