"""The report's sections about the crawl: links, rules, robots.txt, fetches, content and next visit."""

from itertools import pairwise

from crawler import clock
from crawler.records import ANSWERS, Outcome
from crawler.reports.wording import counted, duration, when
from crawler.urls.policy import UrlPolicy
from indexer.why.facts import Facts, Row

_WITH_RESPONSE = (*ANSWERS, Outcome.NOT_FOUND, Outcome.ACCESS_DENIED)


def how_found(facts: Facts, url: str, row: Row | None) -> list[str]:
    # Showing the links to a hidden page would reveal that it exists.
    sources, total = facts.sources(url) if row or facts.sees_all else ([], 0)
    if not row and not sources:
        nothing = "No fetched page or sitemap links to it, and it is not a seed."
        return [nothing] if facts.sees_all else []
    path = facts.path_from(url) if row else [*facts.path_from(sources[0]), {"url": url}]
    sentences = [_start(path[0])]
    for source, target in pairwise(path):
        redirects = source["redirect"] == target["url"]
        verb = "redirects to" if redirects else "lists" if source["is_sitemap"] else "links to"
        if target.get("injected_at") and not redirects:
            verb = "site's robots.txt names the sitemap"
        sentences.append(f"That {verb} {target['url']}")
    if total:
        more = " and others" if total > len(sources) else ""
        sentences.append(f"It is linked from {counted(total, 'page')}: {', '.join(sources)}{more}")
    elif row and not row["injected_at"] and facts.sees_all:
        sentences.append("No page links to it any longer.")
    return sentences


def _start(first: Row) -> str:
    if first["injected_at"] and not first["via"]:
        return f"{first['url']} is a seed."
    return f"{first['url']} is at depth {first['depth']}."


def rules(policy: UrlPolicy, url: str, row: Row | None) -> list[str]:
    if row and row["excluded_by"]:
        return [f"It is {'postponed' if row['excluded_by'] == 'view' else 'ruled out'}: {row['reason']}."]
    if rejection := policy.rejection(url):
        return [f"It is ruled out: {rejection}."]
    return [f"It is within the scope, and accepted by the rule {policy.filter.deciding_rule(url)}."]


def robots(url: str, row: Row | None) -> list[str]:
    if not url.startswith("http"):
        return []
    if row and row["outcome"] == Outcome.ROBOTS_DENIED:
        return [f"At the last attempt, {row['reason']}."]
    if row and (row["outcome"] in _WITH_RESPONSE or row["redirect"]):
        return ["It allowed the last fetch."]
    if not row or row["excluded_by"]:
        return []
    return ["It is read before each fetch, and has not been checked for this URL yet."]


def fetches(facts: Facts, row: Row) -> list[str]:
    return [f"{when(it['fetched_at'])}: {_outcome(facts, it)}" for it in facts.fetches(row)] or ["None yet."]


def _outcome(facts: Facts, fetch: Row) -> str:
    if fetch["outcome"] == Outcome.SUCCESS:
        return f"HTTP {fetch['http_status']}, {counted(fetch['size'], 'byte')}."
    if fetch["outcome"] == Outcome.NOT_MODIFIED:
        return f"HTTP {fetch['http_status']}, unchanged."
    if fetch["redirect"] and (facts.sees_all or facts.row(fetch["redirect"])):
        return f"{fetch['reason']}, to {fetch['redirect']}"
    return f"{fetch['reason']}."


def parse(facts: Facts, row: Row) -> list[str]:
    if not (found := facts.parse(row)):
        return []
    title = f'the title "{found["title"]}"' if found["title"] else "no title"
    sentences = [
        f"Read as {found['content_type'] or 'an unknown type'}, it has {title}, "
        f"{counted(found['characters'], 'character')} of text and {counted(found['links'], 'link')}."
    ]
    source = f"the header X-Robots-Tag ({row['robots_header']})" if row["robots_header"] else "a meta tag"
    remarks = {
        f"Its language is {found['language']}.": found["language"],
        f"Its text is incomplete: {row['problem']}.": row["problem"],
        f"It says noindex, in {source}.": found["noindex"],
        f"It names the canonical URL {found['canonical']}": found["canonical"] not in ("", row["url"]),
        "It looks empty without JavaScript. Add it to RENDER_URLS to render it.": found["needs_rendering"],
        f"It has {counted(found['bad_links'], 'malformed link')}.": found["bad_links"],
        f"Only searchers with the access label `{row['access']}` find it.": row["access"],
    }
    return sentences + [remark for remark, applies in remarks.items() if applies]


def next_visit(row: Row, depth: int | None) -> list[str]:
    if row["excluded_by"]:
        return []
    if depth and row["depth"] > depth:
        return [f"None: it is at depth {row['depth']}, and the last run went to depth {depth}."]
    due = "It is due now." if row["due_at"] <= clock.now() else f"It is due at {when(row['due_at'])}."
    interval = row["interval_seconds"]
    return [due, f"Its interval is {duration(interval)}."] if interval else [due]
