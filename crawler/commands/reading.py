"""What the commands that read a crawl's tables share."""

from argparse import Namespace

from crawler.commands.options import CommandParser
from crawler.config import Config


def add_dump_options(parser: CommandParser) -> None:
    parser.add_argument(
        "--format",
        type=lambda name: {"normal": "text", "jsonl": "json"}.get(name.lower(), name.lower()),
        choices=["text", "json", "csv"],
        help="of a dump: Nutch's text (the default), JSON lines or CSV",
    )
    parser.add_json()
    parser.add_settings()


def format_name(args: Namespace) -> str:
    return str(args.format or ("json" if args.json else "text"))


def spellings(url: str, config: Config) -> list[str]:
    """Return a URL as it was typed, which today's rules may no longer give, and its normal form."""
    from crawler.urls.normalize import Normalizer

    return [url, Normalizer.from_settings(config).normalize(url) or url]
