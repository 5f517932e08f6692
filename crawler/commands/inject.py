"""`cobnut inject`: add seeds to a crawldb, creating it if needed."""

from argparse import Namespace
from itertools import chain
from pathlib import Path

from crawler.commands._step_args import add_crawldb, add_ignored_flags, crawldb_at, report
from crawler.commands.dmoz import add_selection, selection_from
from crawler.commands.options import CommandParser, config_from
from crawler.commands.output import warn
from crawler.errors import InputError
from crawler.seeds.dmoz import DmozSelection, read_dmoz
from crawler.seeds.reader import Seed, in_batches, read_unparsed
from crawler.steps.inject import run_inject
from crawler.steps.updatedb import run_updatedb
from crawler.urls.normalize import Normalizer

EXAMPLE = """\
cobnut inject crawl/crawldb urls/
cobnut inject db -dmozfile content.rdf.u8 -subset 3000"""


def add_arguments(parser: CommandParser) -> None:
    add_crawldb(parser)
    option = parser.add_argument
    option("seeds", nargs="*", metavar="URLS", help="a URL, a file of URLs, or a folder of such files")
    option("--urlfile", action="append", default=[], metavar="FILE", help="the same as URLS")
    option("--dmozfile", type=Path, metavar="FILE", help="take the URLs of an Open Directory dump")
    add_selection(parser)
    known = parser.add_mutually_exclusive_group().add_argument
    known("--overwrite", action="store_true", help="replace known seeds' score, interval and metadata")
    known("--update", action="store_true", help="merge the lines' values into known seeds")
    option("--filter-normalize-all", action="store_true", help="also filter and normalise the known URLs")
    add_ignored_flags(parser, "--no-dmoz-desc", "--no-filter", "--no-normalize")
    parser.add_dask()
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    config, path = config_from(args), crawldb_at(args.db)
    if not (args.seeds or args.urlfile or args.dmozfile):
        raise InputError("Give the seeds: a URL, a file or folder of URLs, or -dmozfile FILE.")
    if not args.dmozfile and selection_from(args) != DmozSelection():
        raise InputError("-subset, -skew and -topic choose from a dump. Name it with -dmozfile.")
    normalizer = Normalizer.from_settings(config)
    seeds = read_unparsed([*args.seeds, *args.urlfile], normalizer)
    if args.dmozfile:
        urls = read_dmoz(args.dmozfile, selection_from(args), normalizer)
        seeds = chain(seeds, in_batches(Seed(url, where=str(args.dmozfile)) for url in urls))

    added, known = run_inject(path, seeds, config, warn, overwrite=args.overwrite, update=args.update)
    if args.filter_normalize_all:
        run_updatedb(path, [], config, warn, normalize=True, refilter=True)
    text = f"Seeds injected: {added:,}. Known already, and left alone: {known:,}."
    return report(args, text, injected=added, known=known)
