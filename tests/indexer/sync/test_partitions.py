"""A plan is the same for any number of partitions."""

import random

import pytest

from indexer.sync.update import SyncPaths, preview_update
from tests.support.crawls import DROP_SECRETS, MadeCrawl, ended, fetched

ORIGINS = ("http://a.test", "https://a.test", "http://www.b.test", "http://de.b.test", "http://c.test")
FOLDERS = ("", "en/", "de/", "1.0/", "2.0/", "latest/")
URLS = [f"{origin}/{folder}{name}" for origin in ORIGINS for folder in FOLDERS for name in ("", "a", "b")]
WORDS = [f"word{first}{second}" for first in "abcdefghij" for second in "klmnopqrst"]
ENDINGS = ("redirect_perm", "redirect_perm", "redirect_temp", "not_found", "robots_denied", "failed")


def random_record(rng, url):
    if rng.random() < 0.25:
        outcome = rng.choice(ENDINGS)
        places = {"redirect_perm": URLS, "redirect_temp": URLS[:4]}.get(outcome, [""])
        return ended(url, outcome, rng.choice(places))
    # A canonical link is believed if both pages have the same topic.
    canonical = rng.choice(URLS) if rng.random() < 0.3 else url
    topic = URLS.index(canonical) if rng.random() < 0.8 else rng.randrange(10)
    text = " ".join(random.Random(topic).sample(WORDS, 30)) + rng.choice(("", "", " more", " secret"))
    return fetched(
        url,
        text,
        title=f"Topic {topic} | {url.split('/')[2]}",
        links=[(it, rng.choice(WORDS[:5])) for it in rng.sample([*URLS, "http://elsewhere.test/"], 8)],
        canonical=canonical,
        access=rng.choice(("",) * 7 + ("staff",)),
        digest=rng.choice((None,) * 6 + ("", "shared")),
        language="de" if "de" in url else "en",
        alternates={"fr": rng.choice(URLS)} if rng.random() < 0.1 else {},
        noindex=rng.random() < 0.05,
    )


def planned(crawl, **settings):
    with crawl.plan(**settings) as plan:
        queries = {
            "visited": f"FROM {plan.visited}",
            "verdicts": f"SELECT * EXCLUDE (number) FROM {plan.verdicts}",
            "outgoing": f"SELECT * EXCLUDE (number) FROM {plan.outgoing}",
            "anchors": f"SELECT url, anchor FROM {plan.anchor_texts} JOIN {plan.verdicts} USING (number)",
            "decisions": f"FROM {plan.decisions}",
            "deletions": f"FROM {plan.deletions}",
        }
        tables = {name: plan.sql.execute(f"{it} ORDER BY ALL").fetchall() for name, it in queries.items()}
        return len(plan.job.partitions), tables | {"unconfirmed": plan.unconfirmed}


@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (1, {}),
        (2, {"DEDUP_GROUP": "domain", "INDEX_MAX_ANCHORS": 2, "INDEX_HOLD_COUNT": 1}),
        (3, {"LOGINS": {"http://c.test": {"user": "me", "label": "hr"}}}),
    ],
)
def test_partitions_change_nothing(tmp_path, seed, settings):
    rng = random.Random(seed)
    crawl = MadeCrawl(tmp_path / "crawl", TASK_PROCESSES=1, **DROP_SECRETS, **settings)
    crawl.add(*(random_record(rng, url) for url in rng.sample(URLS, 80)))
    crawl.sync()
    crawl.add(*(random_record(rng, url) for url in rng.sample(URLS, 50)))
    one, whole = planned(crawl)
    several, divided = planned(crawl, PARTITION_SIZE=rng.randrange(70, 130))
    assert (one, several > 2) == (1, True)
    assert divided == whole
    assert all(whole[name] for name in ("outgoing", "anchors", "decisions", "deletions"))


def test_task_processes_build_the_same_index(tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.sync.building._LEAST_WORK_PER_TASK", 1)
    rng = random.Random(4)
    crawl = MadeCrawl(tmp_path / "crawl", **DROP_SECRETS)
    crawl.add(*(random_record(rng, url) for url in URLS))
    report, documents = crawl.sync(PARTITION_SIZE=200, TASK_PROCESSES=2), crawl.documents()
    assert report.indexed == len(documents) > 10
    assert report.left_out["dropped by an indexing filter"]
    assert not list(crawl.dir.path.glob(".*scratch"))
    crawl.sync(rebuild=True, TASK_PROCESSES=1)
    assert crawl.documents() == documents


def test_a_dry_run_of_new_url_rules_reaches_every_partition(tmp_path):
    crawl = MadeCrawl(tmp_path / "crawl", TASK_PROCESSES=1)
    crawl.add(*(fetched(f"{origin}/{name}") for origin in ORIGINS for name in ("kept", "gone")))
    crawl.sync()
    rules = tmp_path / "rules.txt"
    rules.write_text("-gone$\n+\\.test/\n")
    changes = preview_update(SyncPaths(crawl.dir), crawl.config(PARTITION_SIZE=20), filter_file=rules)
    assert {it.url for it in changes if it.action == "delete"} == {f"{it}/gone" for it in ORIGINS}
