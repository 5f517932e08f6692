"""What the log says of an item."""

from typing import Any

from scrapy.logformatter import LogFormatter


class BriefLogFormatter(LogFormatter):
    """Names a page by its URL. Scrapy would print its whole text, which may come from behind a login."""

    def scraped(self, *args: Any) -> Any:
        return None

    def dropped(self, item: Any, *args: Any) -> Any:
        return super().dropped(_name(item), *args)

    def item_error(self, item: Any, *args: Any) -> Any:
        return super().item_error(_name(item), *args)


def _name(item: Any) -> Any:
    return item.get("url") if isinstance(item, dict) else item
