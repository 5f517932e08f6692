"""Run several searches in one round trip. The server runs them concurrently."""

from typing import Any

from indexer.backends.elastic.errors import response_error
from indexer.backends.elastic.scan import search
from indexer.backends.elastic.server import Json, Server


def search_each(server: Server, index: str, bodies: list[Json], **options: Any) -> list[Json]:
    """Return a response for each body. Like `search`, fail if any shard is missing."""
    if len(bodies) < 2:
        return [search(server, index, body, **options) for body in bodies]

    def send(api: Any) -> Any:
        answer = api.msearch(index=index, body=[line for body in bodies for line in (options, body)])
        for it in answer["responses"]:
            if "error" in it:
                raise response_error(server.url, it["status"], it)
            if it["_shards"]["successful"] < it["_shards"]["total"]:
                raise response_error(server.url, 503, None)
        return answer

    answers: list[Json] = server.call(send)["responses"]
    return answers
