"""Decide which deletions may go ahead, and list those that wait for confirmation."""

import glob
from contextlib import suppress
from pathlib import Path

from crawler.config import Config
from crawler.store import files
from crawler.store.sql import Connection, hold, literal, literals, scan
from indexer.documents.reasons import HARMLESS, URGENT, Reason

_BY_OUR_RULES = f"reason IN ({literals((Reason.FILTERED, Reason.DROPPED))})"


def decide_deletions(sql: Connection, config: Config, listed: Path, *, midway: bool) -> None:
    """Keep the table `deletions`, in which `action` is `delete`, `hold` or `postpone`.

    `listed` is the file of the deletions that are held already. `midway` says that the crawl has not ended.
    Its deletions then wait for the end, since a mass deletion could otherwise pass a few pages at a time.
    """
    confirmed = config["INDEX_CONFIRM_DELETES"]
    hold(
        sql,
        "deletions",
        f"""
        WITH unwanted AS (
            SELECT
                page.url, host, page.reason, page.detail, survivor, visit.says_gone,
                -- Content that lives on under another URL, as when a site moves, is no loss.
                page.reason NOT IN ({literals(URGENT)})
                    AND NOT coalesce(starts_with(fingerprint, heir.content_key), false) AS is_loss,
                survivor IS NULL OR count(*) OVER (PARTITION BY survivor) > 1 AS has_no_own_heir
            FROM verdicts AS page JOIN held USING (url) JOIN visited AS visit USING (url)
            LEFT JOIN visited AS heir ON heir.url = survivor
            WHERE page.reason NOT IN ({literals(HARMLESS)})
        ),
        counted AS (
            SELECT
                host, count(*) FILTER (is_loss) AS losses,
                count(*) FILTER (is_loss AND has_no_own_heir AND NOT {_BY_OUR_RULES}) AS vanished,
                count(*) FILTER (is_loss AND says_gone) AS said_gone
            FROM unwanted GROUP BY ALL
        ),
        hosts AS (
            SELECT
                host, documents, losses > {config["INDEX_HOLD_COUNT"]} AND (
                    losses > documents * {config["INDEX_HOLD_SHARE"]}
                    -- New pages must not lift a hold by diluting it.
                    OR host IN (SELECT coalesce(host, '') FROM {_listed(listed)})
                )
                -- However small the site: all of it has gone, or one page or redirect stands in for most.
                OR vanished > 1 AND (vanished = documents OR vanished - said_gone > documents / 2) AS is_mass
            FROM counted
            JOIN (SELECT host, count(*) FILTER (NOT is_new) AS documents FROM held GROUP BY ALL) USING (host)
        )
        SELECT
            url, host, documents, reason, coalesce(survivor, detail, '') AS detail,
            CASE
                WHEN {confirmed} OR NOT is_loss THEN 'delete'
                WHEN is_mass THEN 'hold'
                WHEN {midway} AND NOT {_BY_OUR_RULES} THEN 'postpone'
                ELSE 'delete'
            END AS action
        FROM unwanted JOIN hosts USING (host)
        """,
    )


def list_held(sql: Connection, path: Path, index: str, count: int) -> None:
    """Write the `count` held deletions to a file or, if there are none, remove it."""
    if not count:
        path.unlink(missing_ok=True)
        with suppress(OSError):  # another index may still hold deletions
            path.parent.rmdir()
        return
    path.parent.mkdir(exist_ok=True)
    draft = path.parent.parent / files.draft_of(path).name  # any file in the folder would count as a hold
    query = f"""SELECT url, reason, host, {literal(index)} AS "index" FROM deletions
        WHERE action = 'hold' ORDER BY url"""
    sql.execute("SET preserve_insertion_order = true")
    sql.execute(rf"COPY ({query}) TO {literal(draft.absolute())} (FORMAT csv, delim '\t', header true)")
    sql.execute("SET preserve_insertion_order = false")
    files.publish(draft, path)


def _listed(path: Path) -> str:
    """People open this file, and a spreadsheet may save it in any form."""
    if not path.is_file():
        return scan([], {"host": "VARCHAR"})
    name = literal(glob.escape(str(path.absolute())))
    return rf"""read_csv(
        {name}, delim = '\t', header = true, auto_detect = false, ignore_errors = true, strict_mode = false,
        columns = {{url: 'VARCHAR', reason: 'VARCHAR', host: 'VARCHAR', "index": 'VARCHAR'}},
        hive_partitioning = false
    )"""
