"""Schedule `worker` jobs on every scrapyd behind a name. It logs in with the SCRAPYD_ variables."""

import json
import os
import socket
import sys
from argparse import ArgumentParser
from base64 import b64encode
from http.client import HTTPConnection
from urllib.parse import urlencode

# A job that finds no crawl must not keep its slot for ever.
_WAIT = "WORKER_WAIT=600"


def schedule(address: str, port: int, arguments: dict[str, str]) -> str:
    login = f"{os.environ.get('SCRAPYD_USERNAME', '')}:{os.environ.get('SCRAPYD_PASSWORD', '')}"
    headers = {
        "Authorization": f"Basic {b64encode(login.encode()).decode()}",
        "Content-Type": "application/x-www-form-urlencoded",
    }
    form = {"project": "cobnut", "spider": "worker", "setting": _WAIT, **arguments}
    connection = HTTPConnection(address, port, timeout=120)
    connection.request("POST", "/schedule.json", urlencode(form), headers)
    with connection.getresponse() as response:
        answer = json.load(response) if response.status == 200 else {"message": response.reason}
    if "jobid" not in answer:
        raise OSError(f"{address}: {answer['message']}")
    return str(answer["jobid"])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("host")
    parser.add_argument("--port", type=int, default=6800)
    parser.add_argument("--jobs", type=int, default=1, help="on each scrapyd (default: 1)")
    parser.add_argument("--redis", required=True, help="with no password, since scrapyd logs it")
    parser.add_argument("--conf", help="the conf folder, as the workers see it")
    args = parser.parse_args()
    arguments = {name: value for name in ("redis", "conf") if (value := getattr(args, name))}
    try:
        for address in sorted(set(socket.gethostbyname_ex(args.host)[2])) * args.jobs:
            print(f"Scheduled the worker job {schedule(address, args.port, arguments)} on {address}.")
    except OSError as error:
        sys.exit(f"Cannot schedule a worker on {args.host}: {error}")


if __name__ == "__main__":
    main()
