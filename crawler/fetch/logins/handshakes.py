"""Logins that answer a server's challenge: Digest with aiohttp, and NTLM and Kerberos with pyspnego.

Each is an aiohttp client middleware, since the steps of a handshake must use one connection.
"""

import asyncio
import re
from base64 import b64decode, b64encode
from importlib.util import find_spec
from urllib.parse import urlsplit

import spnego
from aiohttp import (
    ClientHandlerType,
    ClientMiddlewareType,
    ClientRequest,
    ClientResponse,
    DigestAuthMiddleware,
)
from spnego.exceptions import SpnegoError

from crawler.errors import InputError
from crawler.fetch.logins.accounts import Account
from crawler.fetch.logins.session import AFTER_REJECTION, Session

_CHALLENGE = re.compile(r"(?:^|,)\s*(NTLM|Negotiate)\b(?: +([A-Za-z0-9+/]+=*))?", re.IGNORECASE)
_MAX_REFUSAL = 1 << 20  # bytes


def handshake_for(session: Session) -> ClientMiddlewareType | None:
    account = session.account
    match account.entry.type:
        case "digest":
            return DigestAuthMiddleware(account.username, account.secret)
        case "ntlm":
            return Ntlm(account)
        case "kerberos":
            return Kerberos(session)
    return None


class Ntlm:
    def __init__(self, account: Account) -> None:
        self._account = account

    async def __call__(self, request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
        # Ask without credentials first: the connection may be logged in, and Apache refuses a second login.
        response = await send(request)
        if not (offered := _challenges(response)):
            return response
        scheme = "NTLM" if "ntlm" in offered else "Negotiate"
        context = spnego.client(
            self._account.username,
            self._account.secret,
            hostname=request.url.raw_host or "",
            service="HTTP",
            protocol="ntlm",
            options=spnego.NegotiateOptions.use_ntlm,
        )
        await _discard(response)
        response = await send(_authorized(request, scheme, context.step()))
        if not (challenge := _challenges(response).get(scheme.lower())):
            return response
        try:
            answer = context.step(b64decode(challenge))
        except Exception:  # a malformed challenge fails in many ways, and leaves the refusal standing
            return response
        await _discard(response)
        return await send(_authorized(request, scheme, answer))


class Kerberos:
    def __init__(self, session: Session) -> None:
        if not find_spec("gssapi"):
            raise InputError(
                f'LOGINS."{session.account.origin}": Kerberos needs the extra `kerberos`: '
                "in Cobnut's clone, pip install '.[kerberos]'"
            )
        self._session = session
        self._context: spnego.ContextProxy | None = None
        # One at a time, so that a wrong password is not tried by every request in flight.
        self._lock = asyncio.Lock()

    async def __call__(self, request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
        async with self._lock:
            self._session.check_open()
            try:
                token = await asyncio.to_thread(self._token)
            except Exception as error:  # pyspnego passes on the errors of the libraries under it
                cause = (
                    " ".join(str(error.__cause__ or error).split())
                    .rpartition("): ")[2]
                    .rstrip(" -0123456789")
                )
                raise self._session.close(f"no Kerberos ticket: {cause}", AFTER_REJECTION) from None
        return await send(_authorized(request, "Negotiate", token))

    def _token(self) -> bytes | None:
        if self._context:
            try:
                return self._context.new_context().step()
            except SpnegoError:
                self._context = None  # the ticket has probably expired
        account = self._session.account
        context = spnego.client(
            account.username or None,
            account.secret or None,
            hostname=urlsplit(account.origin).hostname or "",
            service="HTTP",
            protocol="kerberos",
        )
        token = context.step()
        self._context = context
        return token


def _authorized(request: ClientRequest, scheme: str, token: bytes | None) -> ClientRequest:
    request.headers["Authorization"] = f"{scheme} {b64encode(token or b'').decode()}"
    return request


def _challenges(response: ClientResponse) -> dict[str, str]:
    """Return the token, or "", of each scheme that a refusal offers."""
    offered = ",".join(response.headers.getall("WWW-Authenticate", ())) if response.status == 401 else ""
    return {scheme.lower(): token for scheme, token in _CHALLENGE.findall(offered)}


async def _discard(response: ClientResponse) -> None:
    """Read a refusal to its end, which frees its connection for the next step."""
    size = 0
    while size < _MAX_REFUSAL and (chunk := await response.content.readany()):
        size += len(chunk)
    response.release()
