"""The link graph in integers, for scorers that pass over it many times. URLs cross partitions only once.

Each partition numbers its own URLs, starting with the pages that pass score on. An edge is stored in its
target's partition, and names its source by `part`, a partition's position, and by its id there.
"""

from crawler.store.crawldb import CrawlDb
from crawler.store.task import Dataset, Task

#: `id`, `url` and the scorer's own columns, for the pages that pass score on.
SOURCES = Dataset("graph_sources")
#: Links on their way to their target's partition. Drop them after `number_links`.
SENT = Dataset("graph_links")
#: `id` and `url` of every URL.
NODES = Dataset("graph_nodes")
#: `part`, `source`, `target` and the scorer's own columns, for the accepted links.
EDGES = Dataset("graph_edges")


def send_links(task: Task, sources: str, *columns: str) -> None:
    """Number the pages of a query with `url`, and send out their links with some more columns."""
    task.open(CrawlDb)
    pages = task.keep(SOURCES, f"SELECT (row_number() OVER () - 1)::INTEGER AS id, * FROM ({sources})")
    selected = ", ".join(["target", f"{task.position} AS part", "id AS source", *columns])
    links = f"SELECT {selected} FROM links JOIN {pages} ON url = links.source WHERE accepted"
    task.send(SENT, links, to="target", lazy=True)


def number_links(task: Task) -> str:
    """Turn the links that were sent here into `EDGES`, and return those."""
    task.open(CrawlDb)
    pages = task.read(SOURCES)
    number = f"(row_number() OVER () + {task.count(SOURCES) - 1})::INTEGER"
    others = f"SELECT {number}, url FROM urls ANTI JOIN {pages} USING (url)"
    nodes = task.keep(NODES, f"SELECT id, url FROM {pages} UNION ALL {others}")
    links = f"{task.read(SENT)} AS sent JOIN {nodes} ON url = target"
    return task.keep(EDGES, f"SELECT sent.* REPLACE (id AS target) FROM {links}")
