"""One page in the browser. Each of its requests is either fetched by the crawler or aborted."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Route, TimeoutError
from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.fetch.outcome import TOO_LARGE, status_reason
from crawler.records import NO_ANSWERS
from crawler.urls.parts import origin_of

_MAX_REQUESTS = 300
_NO_TEXT = ("image", "media", "font", "eventsource", "ping", "manifest", "texttrack")
# A validator could cause a 304 that the browser has no cached copy for. Accept-Encoding must be our own.
_NOT_PASSED_ON = ("host", "content-length", "accept-encoding", "if-none-match", "if-modified-since")
_TRANSFER_HEADERS = ("content-encoding", "content-length", "transfer-encoding")

# A page's HTML leaves out its shadow roots, unless they were marked as serializable when they were made.
_MARK_SHADOW_ROOTS = """{
    const attach = Element.prototype.attachShadow;
    Element.prototype.attachShadow = function (options) {
        return attach.call(this, {...options, serializable: true});
    };
}"""
_WHOLE_HTML = """() => {
    const shadowRoots = [], page = document.documentElement;
    for (const pending = [document]; pending.length; ) {
        for (const {shadowRoot} of pending.pop().querySelectorAll("*")) {
            if (shadowRoot) shadowRoots.push(shadowRoot), pending.push(shadowRoot);
        }
    }
    if (!page) return "";
    const start = page.cloneNode(false).outerHTML.replace(/<\\/[^<>]*>$/, "");
    return `<!DOCTYPE html>${start}${page.getHTML({serializableShadowRoots: true, shadowRoots})}</html>`;
}"""


class Tab:
    def __init__(self, response: Response, load: Callable[[Request], Awaitable[Response]]) -> None:
        self._response, self._load = response, load
        self._requests = 0
        self._opened = False
        #: The URL that a script navigated to, if any.
        self.moved_to = ""
        #: Why a same-origin request failed temporarily, if one did. The page's text may then be incomplete.
        self.failure = ""

    async def html(self, context: BrowserContext, seconds: float) -> str:
        await context.route("**/*", self._route)
        await context.add_init_script(_MARK_SHADOW_ROOTS)
        self._page = await context.new_page()
        await self._page.goto(self._response.url, wait_until="commit")
        with suppress(TimeoutError):
            await self._page.wait_for_load_state("networkidle", timeout=seconds * 1000)
        return "" if self.moved_to else str(await self._page.evaluate(_WHOLE_HTML))

    async def _route(self, route: Route) -> None:
        # The page may be closed at any moment.
        with suppress(Error):
            response = await self._answer(route)
            if response is None:
                await route.abort("aborted")
                return
            headers = {
                name.decode(): b"\n".join(values).decode("latin-1")
                for name, values in response.headers.items()
                if name.decode().lower() not in _TRANSFER_HEADERS
            }
            await route.fulfill(status=response.status, headers=headers, body=response.body)

    async def _answer(self, route: Route) -> Response | None:
        asked = route.request
        self._requests += 1
        if not asked.url.startswith(("http:", "https:")) or self._requests > _MAX_REQUESTS:
            return None
        if asked.is_navigation_request():
            if asked.frame != self._page.main_frame:
                return None  # A frame's page is crawled as a link.
            if not self._opened:
                self._opened = True
                return self._response
            if asked.method == "GET" and asked.url != self._response.url.partition("#")[0]:
                self.moved_to = asked.url
            return Response(asked.url, 204)  # The browser stays on the page.
        if asked.resource_type == "stylesheet":
            # Styles change no text, but script loaders wait for them.
            return Response(asked.url, headers={"Content-Type": "text/css"})
        if asked.resource_type in _NO_TEXT:
            return None
        headers = {
            name: value for name, value in (await asked.all_headers()).items() if name not in _NOT_PASSED_ON
        }
        meta = {"page_origin": origin_of(self._response.url), "verbatim_url": True}
        meta["is_script"] = asked.resource_type == "script"
        return await self._fetch(
            Request(asked.url, method=asked.method, headers=headers, body=asked.post_data_buffer, meta=meta)
        )

    async def _fetch(self, request: Request) -> Response | None:
        is_own = origin_of(request.url) == request.meta["page_origin"]
        try:
            response = await self._load(request)
        except IgnoreRequest as error:
            if is_own and getattr(error, "outcome", None) in NO_ANSWERS:
                self.failure = str(error)
            return None
        if is_own and (response.status >= 500 or response.status == 429):
            self.failure = status_reason(response.status)
        return None if TOO_LARGE in response.flags else response
