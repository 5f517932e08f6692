"""Which access labels it takes to know of a URL.

Only content carries a label. A URL with none takes the labels of its site, and of the site that led to it,
since its address alone can tell a secret.
"""

from crawler.store.sql import Connection, hold, literals, value

_ORIGIN = "regexp_extract({}, '^[^/]*//[^/]*')"


def define_labelled(sql: Connection) -> None:
    """Define the view `labelled`: `crawldb`, with the list `labels`, all of which one must hold."""
    hold(
        sql,
        "guarded",
        f"""SELECT {_ORIGIN.format("url")} AS origin, list(DISTINCT access ORDER BY access) AS labels
        FROM pages WHERE access != '' GROUP BY ALL""",
    )
    sql.execute(f"""
        CREATE OR REPLACE TEMP VIEW labelled AS
        SELECT crawldb.*, list_concat(
            if(access != '', [access], []), if(parsed_at IS NULL, list_concat(own.labels, source.labels), [])
        ) AS labels
        FROM crawldb
        LEFT JOIN guarded AS own ON own.origin = {_ORIGIN.format("url")}
        LEFT JOIN guarded AS source ON source.origin = {_ORIGIN.format("via")}
    """)


def define_visible(sql: Connection, held: frozenset[str] | None) -> bool:
    """Define the view `visible`: what someone may see of `crawldb`. Tell whether that is all of it."""
    if held is not None:
        define_labelled(sql)
        allowed = f"list_has_all([{literals(['', *held])}], labels)"
        if value(sql, f"SELECT count(*) FROM guarded WHERE NOT {allowed}"):
            sql.execute(f"CREATE TEMP VIEW visible AS FROM labelled WHERE {allowed}")
            return False
    sql.execute("CREATE TEMP VIEW visible AS FROM crawldb")
    return True
