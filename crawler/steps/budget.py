"""Limit the number and depth of the pages fetched from each host, whatever they look like."""

from crawler.store.crawldb import URLS, CrawlDb, Status
from crawler.store.sql import TempTable, temp_table

#: A chain of links is fetched one page at a time, so depth is limited to the budget divided by this.
_CHAIN_SHARE = 50
_LEAST_CHAIN = 1000


def longest_chain(budget: int) -> int:
    return max(_LEAST_CHAIN, budget // _CHAIN_SHARE)


def large_hosts(db: CrawlDb, budget: int) -> TempTable | None:
    """Return the hosts that could be over their budget. This is cheap, and most crawls have none."""
    if not budget or db.size(URLS) <= min(budget, longest_chain(budget)):
        return None
    large = f"""
        SELECT host FROM {db.layers(URLS)} GROUP BY host
        HAVING count(*) > {budget} OR max(depth) > {longest_chain(budget)}
    """
    hosts = temp_table(db.sql, "large_hosts", large)
    return hosts if hosts.rows else None


def pages_spent(hosts: str) -> str:
    """Count the pages of some hosts. A host's origins may lie in several partitions."""
    return f"""
        SELECT host, count(*) AS spent FROM pages JOIN (FROM urls SEMI JOIN {hosts} USING (host)) USING (url)
        WHERE status != '{Status.GONE}' AND url NOT IN (SELECT url FROM excluded WHERE cause = 'filter')
        GROUP BY host
    """


def over_budget(waiting: str, spent: str, budget: int) -> str:
    """Return `waiting(url, host, depth, is_seed, is_queued)` as rows for `excluded`, given `pages_spent`.

    The remaining budget goes to the URLs nearest to a seed. Folders and FTP servers have no budget.
    """
    chain = longest_chain(budget)
    return f"""
        SELECT url, is_queued, 'budget' AS cause,
            if(depth > {chain},
                'more than {chain:,} links from a seed, on ' || host,
                'past the budget of {budget:,} pages for ' || host
            ) || '; if the site is not endless, raise HOST_PAGE_BUDGET' AS reason
        FROM (FROM {waiting} WHERE starts_with(url, 'http'))
        LEFT JOIN (SELECT host, sum(spent) AS spent FROM {spent} GROUP BY host) USING (host)
        QUALIFY NOT is_seed AND (
            depth > {chain}
            OR coalesce(spent, 0) + row_number() OVER (
                PARTITION BY host ORDER BY NOT is_seed, NOT is_queued, depth, url
            ) > {budget}
        )
    """
