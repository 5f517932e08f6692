"""Find the login form on a page, and fill it in as a browser would."""

from dataclasses import dataclass
from urllib.parse import urlencode, urljoin

from scrapy.http import Response, TextResponse
from turbohtml import Element

from crawler.fetch.logins.accounts import Account
from crawler.parsers.html.tree import build_tree

_LARGEST_PAGE = 1 << 20


@dataclass(frozen=True, slots=True)
class LoginForm:
    action: str
    username_field: str
    password_field: str
    #: The values that the page supplies, such as its CSRF token.
    preset: dict[str, str]
    encoding: str

    def asks_the_same_as(self, other: "LoginForm") -> bool:
        return (self.username_field, self.password_field) == (other.username_field, other.password_field)

    def body(self, account: Account) -> str:
        ours = {
            account.entry.username_field or self.username_field: account.username,
            self.password_field: account.secret,
        }
        fields = self.preset | account.entry.fields | ours
        return urlencode(fields, encoding=self.encoding, errors="xmlcharrefreplace")


def login_form(response: Response) -> LoginForm | None:
    """Return the first form with one password field. Forms to sign up or change a password have more."""
    if not isinstance(response, TextResponse) or len(response.body) > _LARGEST_PAGE:
        return None
    if b"password" not in response.body.lower():
        return None
    for form in build_tree(response.text).select("form"):
        inputs = form.select("input[name]:not([disabled])")
        passwords = [node for node in inputs if _kind(node) == "password"]
        if len(passwords) != 1:
            continue
        before = inputs[: inputs.index(passwords[0])]
        texts = [node for node in before if _kind(node) in ("text", "email", "tel")]
        try:
            action = urljoin(response.url, (form.attr("action") or "").strip())
        except ValueError:
            continue
        username = _name(texts[-1]) if texts else ""
        return LoginForm(action, username, _name(passwords[0]), _preset(form, inputs), response.encoding)
    return None


def _preset(form: Element, inputs: list[Element]) -> dict[str, str]:
    preset = {}
    for node in inputs:
        if _kind(node) in ("checkbox", "radio"):
            if "checked" in node.attrs:
                preset[_name(node)] = node.attr("value") or "on"
        elif _kind(node) not in ("submit", "button", "reset", "image", "file"):
            preset[_name(node)] = node.attr("value") or ""
    for select in form.select("select[name]"):
        if option := select.select_one("option[selected]") or select.select_one("option"):
            preset[_name(select)] = option.attr("value", option.text) or ""
    button = form.select_one("input[type=submit], button[type=submit], button:not([type])")
    if button and _name(button):
        preset[_name(button)] = button.attr("value") or ""
    return preset


def _kind(node: Element) -> str:
    return (node.attr("type") or "text").lower()


def _name(node: Element) -> str:
    return node.attr("name") or ""
