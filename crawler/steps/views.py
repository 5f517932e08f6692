"""Learn which kinds of URL are only views of a page: its edit form, its history, its printable copy.

A URL can be a view only if it repeats the name of every page that links to it, as /wiki?title=Tea&action=edit
repeats that of /wiki/Tea. Its kind is the URL with that name and all numbers blanked. A kind is left out if
none of its samples has content of its own or leads to any.
"""

from collections.abc import Sequence

from crawler.store.labels import origin_sql
from crawler.store.segment import Part, part_rows
from crawler.store.sql import Connection, TempTable, drop_temp_tables, temp_table, value
from crawler.urls.index_pages import INDEX_FILE

#: The samples that a kind needs if they are feeds or say both noindex and nofollow, and if they do not.
_FEW_SAMPLES, _SAMPLES = 3, 8
#: A large kind needs one sample for this many URLs.
_URLS_PER_SAMPLE = 50
#: Kinds that name one of these actions need only one sample.
_WELL_KNOWN = (
    "[?&;](action|act|a|do|mode|view)=(edit|history|info|raw|diff|print|revisions|backlink)([&;]|$)"
    "|[?&;](oldid|diff|printable|print|replytocom|returnto|share)="
    "|[*]/(edit|history|print|feed)/?$|special:(whatlinkshere|recentchangeslinked)/"
)

# `spaced` puts spaces around a URL's delimiters, so that `contains` and `replace` match only whole names.
# DuckDB evaluates a macro's argument at each use, so a costly one is named by a lambda over a list of one.
_MACROS = rf"""
    CREATE OR REPLACE TEMP MACRO local_part(url) AS replace(replace(replace(replace(
        lower(url[length({origin_sql("url")}) + 1:]), '%3a', ':'), '%2f', '/'), '%20', '_'), '+', '_');
    CREATE OR REPLACE TEMP MACRO spaced(text) AS
        ' ' || regexp_replace(text, '([/?&;=:])', ' \1 ', 'g') || ' ';
    CREATE OR REPLACE TEMP MACRO last_name(path) AS split_part(
        rtrim(regexp_replace(split_part(path, '?', 1), '/[^/]*\.(php|cgi|pl|aspx?|jsp)$', ''), '/'), '/', -1);
    CREATE OR REPLACE TEMP MACRO whole_names(url) AS list_filter(
        list_transform([local_part(url)],
            lambda path: regexp_extract_all(path, '[?&;][^=&;]*=([^&;]+)', 1) || [last_name(path)])[1],
        lambda name: NOT regexp_full_match(name, '{INDEX_FILE}?'));  -- Every folder has one of those.
    CREATE OR REPLACE TEMP MACRO short_name(name) AS split_part(rtrim(name, ':'), ':', -1);
    CREATE OR REPLACE TEMP MACRO without_edition(url) AS
        regexp_replace(regexp_replace(url, '(?i)/[a-z]{{2}}([_-][a-z]{{2,4}})?/', '/', 'g'), '\d+', '0', 'g');
    -- Further pages of a list, versions and translations have content of their own, however like the samples.
    CREATE OR REPLACE TEMP MACRO is_about(url, page) AS coalesce(if(
        len(list_filter(whole_names(page), lambda name: if(contains(local_part(url), short_name(name)),
            contains(spaced(local_part(url)), spaced(short_name(name))), false))) > 0,
        starts_with(url, 'http') AND split_part(url, '/', 3) = split_part(page, '/', 3)
            AND NOT regexp_matches(url, '(?i)[/?&;](paged?|p|pg|start|offset|ofs)[=/]\d+\b')
            AND NOT regexp_matches(url, '(?i)[?&;](lang\w*|locale|hl)=')
            AND without_edition(url) != without_edition(page),
        false
    ), false);
    CREATE OR REPLACE TEMP MACRO kind_of(url, page) AS {origin_sql("url")} || replace(
        regexp_replace(
            list_reduce(whole_names(page) || list_transform(whole_names(page), lambda name: short_name(name)),
                lambda kind, name: replace(kind, spaced(name), ' * '), spaced(local_part(url))),
            ' (\d+|[0-9a-f]{{7,}}) ', ' N ', 'g'),
        ' ', '');
"""


def define_macros(sql: Connection) -> None:
    """Define `is_about(url, page)`, which tells whether a URL repeats a page's name."""
    sql.execute(_MACROS)


def judge_views(sql: Connection, hosts: str, waiting: str, cleared: str, parts: Sequence[Part]) -> TempTable:
    """Return a row for each possible view on `hosts(host)`, of which `waiting(url)` could be fetched now.

    `reason` is set if its kind is a view, and `has_content` if it is not. `is_wanted` marks the waiting URLs
    to fetch. A waiting URL that has no row is no view. The table `cleared(url)` collects the URLs that a link
    shows to be no views, so that later calls need not read their links again.
    """
    known = temp_table(sql, "urls_in_review", _urls_of(hosts))
    members = _possible_views(sql, known, cleared)
    claims = f"SELECT unnest([url, canonical]) FROM {members} WHERE names_canonical"
    has_claims = value(sql, f"SELECT bool_or(names_canonical) FROM {members}")
    titles = f"""(
        SELECT url, any_value(title) AS title FROM {part_rows(parts if has_claims else [], "parse_data")}
        SEMI JOIN {known} USING (url, parsed_at) WHERE url IN ({claims}) GROUP BY url
    )"""
    judged = temp_table(sql, "view_samples", _with_signs(members, known, titles))
    verdicts = temp_table(sql, "view_verdicts", _verdicts(judged, known, waiting))
    drop_temp_tables(sql, known)
    return verdicts


def _urls_of(hosts: str) -> str:
    return f"""
        SELECT
            url, via, injected_at, attempted_at, parsed_at, noindex, nofollow, is_feed, lists_pages, outcome,
            canonical, coalesce(nullif(text_digest, ''), nullif(digest, '')) AS content
        FROM (FROM urls SEMI JOIN {hosts} USING (host)) LEFT JOIN pages USING (url)
    """


def _possible_views(sql: Connection, known: str, cleared: str) -> TempTable:
    open_to_doubt = f"(FROM {known} ANTI JOIN {cleared} USING (url) WHERE injected_at IS NULL)"
    named = temp_table(sql, "named_after_via", f"FROM {open_to_doubt} WHERE is_about(url, via)")
    sql.execute(f"""
        INSERT INTO {cleared} SELECT target FROM links JOIN {named} ON target = url
        GROUP BY target HAVING bool_or(cost = 0 OR if(source = via, false, NOT is_about(target, source)))
    """)
    members = f"""
        SELECT
            *, regexp_matches(kind, '{_WELL_KNOWN}') AS is_well_known,
            coalesce(canonical != url AND is_about(url, canonical), false) AS names_canonical
        FROM (SELECT *, kind_of(url, via) AS kind FROM {named} ANTI JOIN {cleared} USING (url))
    """
    return temp_table(sql, "possible_views", members)


def _with_signs(members: str, known: str, titles: str) -> str:
    """Add `sign`: what shows a fetched URL to be a view, or NULL.

    Many numbered URLs under one page may be its items, of which only some are noindex. They need more proof.
    """
    return f"""
        WITH copies AS (
            SELECT member.url FROM {members} AS member JOIN {known} AS page USING (content)
            WHERE length(page.url) < length(member.url) AND is_about(member.url, page.url)
        )
        SELECT
            member.*,
            NOT is_well_known AND contains(kind[length({origin_sql("kind")}) + 1:], 'N')
                AND count(*) OVER same_kind > 2 * count(DISTINCT via) OVER same_kind AS may_be_item,
            CASE
                WHEN is_well_known AND outcome IN ('redirect_temp', 'access_denied') THEN 'turn visitors away'
                WHEN parsed_at IS NULL THEN NULL
                WHEN member.url IN (FROM copies) THEN 'repeat their page''s text'
                WHEN is_feed THEN 'are feeds that list nothing new'
                WHEN noindex AND (names_canonical OR NOT may_be_item) THEN 'say noindex'
                WHEN names_canonical AND own.title = named.title AND NOT may_be_item
                    THEN 'name their page as canonical'
            END AS sign
        FROM {members} AS member
        LEFT JOIN {titles} AS own ON own.url = member.url
        LEFT JOIN {titles} AS named ON named.url = member.canonical
        WINDOW same_kind AS (PARTITION BY kind)
    """


def _verdicts(members: str, known: str, waiting: str) -> str:
    """A failure or a redirect proves nothing, so each one calls for a further sample."""
    return f"""
        WITH RECURSIVE
            useful (url) AS (
                SELECT url FROM {known}
                WHERE parsed_at IS NOT NULL AND NOT coalesce(noindex OR lists_pages, false)
                    AND url NOT IN (SELECT url FROM {members} WHERE sign IS NOT NULL)
                UNION SELECT via FROM useful JOIN {known} USING (url) WHERE via IS NOT NULL
            ),
            kinds AS (
                SELECT
                    kind, count(sign) AS views, min(sign) AS usual_sign,
                    count(attempted_at) - count(parsed_at) AS failures,
                    bool_or(url IN (FROM useful) OR parsed_at IS NOT NULL AND sign IS NULL) AS has_content,
                    greatest(
                        CASE
                            WHEN bool_or(is_well_known) THEN 1
                            WHEN bool_or(sign IS NOT NULL AND (is_feed OR noindex AND nofollow) IS NOT TRUE)
                                THEN {_SAMPLES}
                            ELSE {_FEW_SAMPLES}
                        END,
                        count(*) // {_URLS_PER_SAMPLE}
                    ) AS needed
                FROM {members} GROUP BY kind
            ),
            queue AS (
                SELECT url,
                    row_number() OVER (PARTITION BY kind ORDER BY turn, hash(local_part(url))) AS place
                FROM (
                    SELECT *,
                        row_number() OVER (PARTITION BY kind, via ORDER BY hash(local_part(url))) AS turn
                    FROM {members} SEMI JOIN {waiting} USING (url)
                )
            )
        SELECT
            url, has_content, sign IS NOT NULL AS is_sample,
            if(has_content OR views < needed, NULL,
                'a view of another page: the samples of ' || kind || ' ' || usual_sign
                || ', so such URLs are requested only now and then; if it is a page, add it to VIEWS_EXEMPT'
            ) AS reason,
            coalesce(has_content OR views < needed AND place <= greatest(needed - views, failures), false)
                AS is_wanted
        FROM {members} JOIN kinds USING (kind) LEFT JOIN queue USING (url)
    """
