"""Read and check `LOGINS`, and take each secret from the environment."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import Literal
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

import msgspec
from ada_url import join_url

from crawler.config import Config
from crawler.errors import InputError
from crawler.fetch.agent import HEADER_NAME
from crawler.urls.access_labels import origin_label
from crawler.urls.index_pages import is_index_page
from crawler.urls.origins import configured_origin
from crawler.urls.parts import origin_of
from crawler.urls.patterns import TimedPattern

_CERTIFICATES = "TLS_CLIENT_CERTIFICATES"
_TYPES = "basic, bearer, header, cookie, form, digest, ntlm, kerberos and certificate"
_LOGOUT = re.compile(
    r"[/=?&:!.](?:do|user|account|wp|ajax)?[-_]?(?:log|sign)[-_]?(?:out|off)(?:[/.?&;=]|$)", re.IGNORECASE
)
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")
# Matches only session cookies. Others may contain a path or an id that links need, so they are not redacted.
_SESSION_COOKIE = re.compile(rb'(?i)(?=[^=;]*(?:sess|sid|token|auth|jwt))([^=;]+)="?([^;"]{16,})')
_MAX_COOKIES = 50
#: A shorter secret may be an ordinary word, and redacting it would damage pages.
_MIN_LENGTH_TO_REDACT = 8


class LoginEntry(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """One table of `LOGINS`, as the user writes it."""

    type: Literal["basic", "bearer", "header", "cookie", "form", "digest", "ntlm", "kerberos", "certificate"]
    secret_env: str = ""
    username: str = ""
    header: str = ""
    url: str = ""
    label: str | None = None
    logout: str = ""
    username_field: str = ""
    fields: dict[str, str] = {}


class Account:
    def __init__(self, origin: str, entry: LoginEntry) -> None:
        where = f'LOGINS."{origin}"'
        _check(where, origin, entry)
        self.origin, self.entry, self.username = origin, entry, entry.username
        # Without a password, Kerberos uses the machine's ticket cache or keytab.
        has_no_secret = entry.type == "certificate" or (entry.type == "kerberos" and not entry.secret_env)
        self.secret = "" if has_no_secret else _secret(where, entry)
        self.label = origin_label(origin, entry.label)
        self.header = self._header()
        try:
            self.login_url = join_url(f"{origin}/", entry.url) if entry.url else ""
        except ValueError as error:
            raise InputError(f"{where}: url is not a URL or a path.") from error
        self._logout = TimedPattern(entry.logout, f"{where} logout") if entry.logout else None
        spellings = [self.secret, self.header[1].removeprefix("Basic ") if entry.type == "basic" else ""]
        if entry.type == "cookie":
            spellings = [pair.partition("=")[2].strip() for pair in self.secret.split(";")]
        self._spellings = {
            spelling.encode()
            for text in spellings
            if len(text) >= _MIN_LENGTH_TO_REDACT
            for spelling in (text, escape(text), quote(text), quote_plus(text))
        }
        self._cookies: dict[bytes, bytes] = {}

    @property
    def source(self) -> str:
        """Where the credentials come from, for messages."""
        is_kerberos = self.entry.type == "kerberos"
        return self.entry.secret_env or ("the Kerberos ticket or keytab" if is_kerberos else _CERTIFICATES)

    def is_login_page(self, url: str) -> bool:
        """The home page never counts, since it shows real content once we are logged in."""
        if not self.login_url or is_index_page(self.login_url, f"{self.origin}/"):
            return False
        ours, theirs = urlsplit(self.login_url), urlsplit(url)
        return (
            origin_of(url) == origin_of(self.login_url)
            and theirs.path.partition(";")[0].rstrip("/") == ours.path.rstrip("/")
            and set(parse_qsl(ours.query)) <= set(parse_qsl(theirs.query))
        )

    def is_logout(self, url: str) -> bool:
        try:
            path = unquote(url[len(self.origin) :])
            return bool(_LOGOUT.search(path) or (self._logout and self._logout.search(url)))
        except TimeoutError:
            return True

    def note_cookies(self, set_cookies: Iterable[bytes]) -> None:
        """Remember session cookies for redaction, since they give the same access as the password."""
        for match in filter(None, map(_SESSION_COOKIE.match, set_cookies)):
            if match[1] in self._cookies or len(self._cookies) < _MAX_COOKIES:
                self._cookies[match[1]] = match[2]

    def redacted(self, data: bytes) -> bytes:
        """Mask secrets that the server echoes. The length is kept, so that binary files stay valid."""
        for spelling in (*self._spellings, *self._cookies.values()):
            data = data.replace(spelling, b"*" * len(spelling))
        return data

    def _header(self) -> tuple[str, str]:
        basic = b64encode(f"{self.username}:{self.secret}".encode()).decode()
        return {
            "basic": ("Authorization", f"Basic {basic}"),
            "bearer": ("Authorization", f"Bearer {self.secret}"),
            "header": (self.entry.header, self.secret),
            "cookie": ("Cookie", self.secret),
        }.get(self.entry.type, ("", ""))


def read_accounts(config: Config) -> dict[str, Account]:
    """Return the accounts by origin. Raises `InputError`, whose message never contains a secret."""
    certified = {configured_origin(_CERTIFICATES, written) for written in config[_CERTIFICATES]}
    # A certificate gives access as a password does, so its pages get a label even without a LOGINS entry.
    accounts = {origin: Account(origin, LoginEntry("certificate")) for origin in sorted(certified)}
    for written, table in config["LOGINS"].items():
        origin = configured_origin("LOGINS", written)
        if secrets := sorted(table.keys() & {"password", "token", "secret", "cookie", "value"}):
            raise InputError(
                f'LOGINS."{origin}": {secrets[0]} does not belong in settings. '
                "Put it in an environment variable, and name that in secret_env."
            )
        try:
            accounts[origin] = Account(origin, msgspec.convert(table, LoginEntry))
        except msgspec.ValidationError as error:
            raise InputError(f'LOGINS."{origin}": {_explained(error, table)}.') from error
        if table["type"] == "certificate" and origin not in certified:
            raise InputError(f'LOGINS."{origin}": name its certificate in {_CERTIFICATES}.')
    return accounts


def _explained(error: msgspec.ValidationError, table: dict[str, object]) -> str:
    keys = LoginEntry.__struct_fields__
    if not (unknown := sorted(table.keys() - keys)):
        return f"give its type. The types are {_TYPES}" if re.search(r"\btype`", str(error)) else str(error)
    if isinstance(table[unknown[0]], dict):
        return 'put the origin in quotes, as [LOGINS."https://wiki.corp.test"]'
    return f"there is no key `{unknown[0]}`. The keys are {', '.join(keys)}"


def _check(where: str, origin: str, entry: LoginEntry) -> None:
    if origin.startswith("ftp:") and entry.type != "basic":
        raise InputError(f'{where}: an FTP server takes type = "basic".')
    has_password = entry.type in ("basic", "form", "digest", "ntlm") or (
        entry.type == "kerberos" and entry.secret_env
    )
    if has_password and not entry.username:
        raise InputError(f"{where}: a {entry.type} login needs a username.")
    if entry.type == "digest" and ":" in entry.username:
        raise InputError(f"{where}: the username of a digest login cannot contain a colon.")
    if entry.type == "form" and not entry.url:
        raise InputError(f"{where}: a form login needs the url of the page with the form.")
    if entry.type == "header" and not HEADER_NAME.fullmatch(entry.header):
        raise InputError(f'{where}: a header login needs the name of its header, as header = "X-Api-Key".')


def _secret(where: str, entry: LoginEntry) -> str:
    if not entry.secret_env:
        raise InputError(f"{where}: give secret_env, the name of the environment variable with the secret.")
    secret = os.environ.get(entry.secret_env, "").strip("\r\n")
    # A value that does not look like a variable name may be the secret itself, so do not print it.
    name = entry.secret_env if _VARIABLE_NAME.fullmatch(entry.secret_env) else "that secret_env names"
    if not secret:
        raise InputError(f"{where}: the environment variable {name} is not set.")
    if not secret.isprintable():
        raise InputError(f"{where}: the environment variable {name} contains a control character.")
    if entry.type == "cookie" and "=" not in secret:
        raise InputError(f"{where}: the environment variable {name} must contain the cookie as name=value.")
    return secret
