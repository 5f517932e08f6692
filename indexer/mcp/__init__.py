"""The Model Context Protocol (MCP) server, through which an AI assistant searches and reads pages."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from crawler.config import Config
from crawler.errors import CobnutError
from crawler.store.layout import CrawlDir
from indexer.search import Searcher

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer


def create_server(
    searcher: Searcher, crawl: CrawlDir, config: Config, labels: frozenset[str], *, show_causes: bool
) -> "MCPServer":
    """Return a server for a user with these labels. Raises `CobnutError` if the SDK is not installed.

    `show_causes` lets error messages name folders and servers.
    """
    if not find_spec("mcp"):
        raise CobnutError("The MCP server needs the extra `mcp`: in Cobnut's clone, pip install '.[mcp]'")
    from indexer.mcp.tools import Tools

    return Tools(searcher, crawl, config, labels, show_causes=show_causes).server()
