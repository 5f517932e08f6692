"""`cobnut kibana`: import the data views and dashboards into Kibana or OpenSearch Dashboards."""

from argparse import Namespace

from crawler.commands.options import CommandParser, config_from
from crawler.commands.output import say, say_json
from crawler.errors import CobnutError, Exit, InputError
from indexer.backends.elastic.address import Address, checked_name, split_index_url
from indexer.backends.elastic.failures import refusal
from indexer.backends.elastic.saved_objects import as_ndjson, saved_objects
from indexer.backends.elastic.server import json_of, request

EXAMPLE = """\
cobnut kibana http://localhost:5601 --index pages
cobnut kibana --print --index pages > cobnut.ndjson"""

_DEFAULT_NAME = "pages"


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "url", nargs="?", metavar="URL", help="Kibana's address; end it with /s/NAME for a space"
    )
    parser.add_argument(
        "--index", metavar="NAME", help=f"the index's name or URL (default: INDEX_URL, else {_DEFAULT_NAME})"
    )
    parser.add_argument("--print", action="store_true", help="print the objects, to import them by hand")
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    if bool(args.url) == args.print:
        raise InputError("Give either Kibana's URL, such as http://localhost:5601, or --print.")
    config = config_from(args)
    index = args.index or config["INDEX_URL"] or _DEFAULT_NAME
    objects = saved_objects(split_index_url(index)[1] if "://" in index else checked_name(index))
    if args.print:
        print(as_ndjson(objects), end="")
        return Exit.DONE

    address = Address.of(args.url, "kibana")
    _import(address, as_ndjson(objects), config["ELASTICSEARCH_TIMEOUT"])
    links = {
        it["attributes"]["title"]: f"{address.url}/app/dashboards#/view/{it['id']}"
        for it in objects
        if it["type"] == "dashboard"
    }
    if args.json:
        say_json({"imported": len(objects), "dashboards": links})
    else:
        for title, link in links.items():
            say(f"{title}: {link}")
    return Exit.DONE


def _import(address: Address, ndjson: str, timeout: float) -> None:
    answer = request(
        address,
        "POST",
        "/api/saved_objects/_import?overwrite=true",
        fields={"file": ("cobnut.ndjson", ndjson, "application/ndjson")},
        headers={"kbn-xsrf": "true", "osd-xsrf": "true"},
        timeout=timeout,
    )
    body = json_of(answer)
    if answer.status == 401:
        raise refusal(address.url, answer.status, body)
    if "success" in body and (errors := body.get("errors")):
        failed = ", ".join(f"{it['id']} ({it['error']['type']})" for it in errors)
        raise CobnutError(f"Kibana did not import {failed}.")
    if answer.status != 404 and "message" in body:
        raise CobnutError(f"Kibana refused the import (HTTP {answer.status}): {body['message']}")
    if not body.get("success"):
        raise InputError(
            f"{address.url} does not answer as Kibana does (HTTP {answer.status}). "
            "Check the port, which is usually 5601, and the base path."
        )
