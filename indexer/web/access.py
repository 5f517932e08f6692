"""Decide what a request may see: whether it is meant for us, its access labels, and the operators' pages."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from starlette.requests import Request

from crawler.config import Config
from crawler.errors import InputError

OPERATOR_LABEL = "cobnut-operator"

_OPERATOR_CHOICES = ("local", "labelled", "everyone")
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")


class Access:
    def __init__(self, config: Config, *, on_loopback: bool, name: str = "") -> None:
        """`name` is the host that the server was told to listen on."""
        self._on_loopback = on_loopback
        self._names = {"localhost", name.lower(), _public_host(config["WEB_URL"])} - {""}
        self._header: str = config["WEB_LABELS_HEADER"]
        self._common_labels = frozenset(config["WEB_LABELS"])
        try:
            self._proxies = [ip_network(proxy, strict=False) for proxy in config["WEB_TRUSTED_PROXIES"]]
        except ValueError as error:
            raise InputError(f"WEB_TRUSTED_PROXIES takes addresses such as 10.0.0.0/24: {error}.") from None
        operators = config["WEB_OPERATORS"].lower()
        if operators not in _OPERATOR_CHOICES:
            raise InputError(
                f"WEB_OPERATORS must be one of {', '.join(_OPERATOR_CHOICES)}, not {operators!r}."
            )
        self._all_operate = operators == "everyone"
        self._locals_operate = (
            operators == "local" and on_loopback and not (self._proxies or config["WEB_URL"])
        )

    def knows_host(self, request: Request) -> bool:
        """Any site can point its own name at 127.0.0.1, and so have a browser read a server on loopback."""
        if not self._on_loopback or "host" not in request.headers:
            return True
        host = _host_in(f"//{request.headers['host']}")
        return host in self._names or host.endswith(".localhost") or _address(host) is not None

    def labels(self, request: Request) -> frozenset[str]:
        peer = _address(request.client.host) if self._proxies and request.client else None
        if not peer or not any(peer in network for network in self._proxies):
            return self._common_labels
        # A proxy that adds its header, and does not replace the client's, puts its own last.
        listed = (
            "".join(request.headers.getlist(self._header)[-1:]).encode("latin-1").decode(errors="replace")
        )
        return self._common_labels | ({label.strip() for label in listed.split(",")} - {""})

    def is_operator(self, request: Request, labels: frozenset[str]) -> bool:
        return self._all_operate or OPERATOR_LABEL in labels or (self._locals_operate and _is_direct(request))


def _is_direct(request: Request) -> bool:
    """A bare nginx adds no header, but speaks HTTP/1.0, which no browser does."""
    return request.scope["http_version"] != "1.0" and not any(
        name.startswith(_PROXY_HEADERS) for name in request.headers
    )


def _public_host(url: str) -> str:
    host = _host_in(url)
    if url and not (host and url.lower().startswith(("http://", "https://"))):
        raise InputError(f"WEB_URL must be a whole address such as https://example.org/search/, not {url!r}.")
    return host


def _host_in(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return ""


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
