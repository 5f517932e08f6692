"""`cobnut seeds`: list, add or remove the seeds of a crawl."""

from argparse import Namespace
from dataclasses import asdict

from crawler.commands.options import CommandParser
from crawler.commands.output import say_result, warn
from crawler.errors import Exit, InputError
from crawler.store.layout import CrawlDir
from indexer.commands._index_args import config_with_index
from indexer.commands._operator import exit_status, operator_name

EXAMPLE = """\
cobnut seeds -dir crawl
cobnut seeds add https://blog.example.com/
cobnut seeds remove https://old.example.com/"""


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "add", "remove"], default="list")
    parser.add_argument("seeds", nargs="*", metavar="SEED", help="a URL; `add` also takes files of URLs")
    parser.add_dir()
    parser.add_index()
    parser.add_settings()
    parser.add_json()


def run(args: Namespace) -> int:
    from crawler.reports.wording import counted
    from indexer.operations.seeds import add_seeds, list_seeds, remove_seeds

    if bool(args.seeds) == (args.action == "list"):
        raise InputError("Give no URL to list the seeds, or give `add` or `remove` and some URLs.")
    crawl, config = CrawlDir(args.dir), config_with_index(args)
    if args.action == "add":
        added = add_seeds(args.seeds, crawl, config, warn, by=operator_name())
        text = f"Added {counted(added, 'seed')}. The next `cobnut crawl` fetches what is new."
        say_result({"added": added}, text, as_json=args.json)
    elif args.action == "remove":
        removed = remove_seeds(args.seeds, crawl, config, warn, by=operator_name())
        text = f"Removed {counted(len(removed.urls), 'seed')} and {counted(removed.pages, 'page')}."
        say_result(asdict(removed), text, as_json=args.json)
        return exit_status(removed.attention)
    else:
        seeds = list_seeds(crawl, config)
        lines = (
            "\t".join(filter(None, (it.url, f"{counted(it.pages, 'page')} on its host", it.problem)))
            for it in seeds
        )
        say_result({"seeds": list(map(asdict, seeds))}, "\n".join(lines), as_json=args.json)
    return Exit.DONE
