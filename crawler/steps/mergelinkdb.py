"""Mergelinkdb: each page's links come from the linkdb that saw it last."""

from collections.abc import Sequence

from crawler.config import Config
from crawler.steps.prune import judge_by_filter, respell, with_respelled
from crawler.store.linkdb import LINKDB, SOURCES, LinkDb
from crawler.store.merging import side_by_side
from crawler.store.sql import hold

_BOTH_ENDS = "SELECT source FROM link_sources UNION ALL SELECT target FROM linkdb"


def merge_linkdbs(
    db: LinkDb, inputs: Sequence[LinkDb], config: Config, *, normalize: bool, refilter: bool
) -> None:
    """Fill an empty linkdb. The caller commits."""
    sources = side_by_side(inputs, SOURCES)
    newest = "arg_max(input, (seen_at, input)) AS input"
    db.replace(SOURCES, f"SELECT source, max(seen_at) AS seen_at FROM {sources} GROUP BY source")
    hold(db.sql, "contested", f"SELECT source, {newest} FROM {sources} GROUP BY source HAVING count(*) > 1")
    db.replace(
        LINKDB,
        f"""SELECT given.* FROM {side_by_side(inputs, LINKDB)} AS given
        ANTI JOIN contested ON contested.source = given.source AND contested.input != given.input""",
    )
    if normalize and respell(db.sql, _BOTH_ENDS, config):
        links = with_respelled(with_respelled("linkdb", "source"), "target")
        db.replace(LINKDB, f"SELECT DISTINCT * FROM {links} WHERE source != target")
        seen = with_respelled("link_sources", "source")
        db.replace(SOURCES, f"SELECT source, max(seen_at) AS seen_at FROM {seen} GROUP BY source")
    if refilter:
        judge_by_filter(db.sql, _BOTH_ENDS, config)
        db.replace(
            LINKDB,
            "FROM linkdb WHERE source NOT IN (SELECT url FROM rejected) "
            "AND target NOT IN (SELECT url FROM rejected)",
        )
    if limit := config["MAX_INLINKS"]:
        _cap_inlinks(db, limit)
    db.manifest.parts.update(*(given.manifest.parts for given in inputs))


def _cap_inlinks(db: LinkDb, limit: int) -> None:
    """Links with words come first. A hash picks among equals, the same way on every run."""
    if hold(db.sql, "popular", f"SELECT target FROM linkdb GROUP BY target HAVING count(*) > {limit}"):
        db.replace(
            LINKDB,
            f"""
            FROM linkdb ANTI JOIN popular USING (target)
            UNION ALL FROM linkdb SEMI JOIN popular USING (target)
            QUALIFY row_number() OVER (PARTITION BY target ORDER BY anchor = '', hash(source, anchor))
                <= {limit}
            """,
        )
