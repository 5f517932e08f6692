"""A hit's detail pages: its cached copy, its anchors and its score.

The modules that read the crawl's folder are imported on first use, since searching does not need them.
"""

from functools import partial
from pathlib import PureWindowsPath
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import Response

from crawler.records import Content
from indexer.document import Document
from indexer.web.context import RequestContext
from indexer.web.form import SearchForm, number

_GZIP = b"\x1f\x8b"
#: A longer text is shown in parts of this many characters.
_PART_LENGTH = 200_000
#: A page with more bytes than this is shown only as text.
_LARGEST_COPY = 8_000_000
#: Gives a cached copy its own origin and blocks scripts and requests, even outside its frame.
_COPY_POLICY = (
    "sandbox allow-top-navigation-by-user-activation; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:; form-action 'none'; frame-ancestors 'self'"
)


def cached(context: RequestContext) -> Response:
    document = _cacheable_document(context, whole=True)
    content = _stored_response(context, document)
    is_page = content is not None and _is_page(document, content)
    framed = is_page and context.parameters.get("view") != "text"
    parts = max(1, -(-len(document.content) // _PART_LENGTH))
    part = min(max(1, number(context.parameters, "part", 1)), parts)
    return _render(
        context,
        "cached.html",
        document,
        stored=bool(content),
        is_page=is_page,
        framed=framed,
        text=document.content[(part - 1) * _PART_LENGTH : part * _PART_LENGTH],
        part=part,
        parts=parts,
    )


def copy(context: RequestContext) -> Response:
    from indexer.web.sanitize import sanitize_html

    document = _cacheable_document(context)
    content = _required_response(context, document)
    if not _is_page(document, content):
        raise HTTPException(404, "That file can be downloaded, but not shown as a page.")
    page = sanitize_html(content, context.config)
    return Response(page, media_type="text/html", headers={"Content-Security-Policy": _COPY_POLICY})


def download(context: RequestContext) -> Response:
    from crawler.parsers.fields import file_name

    document = _cacheable_document(context)
    content = _required_response(context, document)
    # Drop any folders, with either kind of slash.
    name = PureWindowsPath(file_name(content)).name or f"index.{document.filetype}"
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(content.body, media_type="application/octet-stream", headers=headers)


def anchors(context: RequestContext) -> Response:
    from indexer.web.inlinks import read_inlinks

    document = context.document()
    inlinks = read_inlinks(context.crawl, context.config, context.searcher, document, context.labels)
    return _render(context, "anchors.html", document, inlinks=inlinks)


def explain(context: RequestContext) -> Response:
    document = context.document(whole=False)
    form = SearchForm.read(context)
    searched = context.parameters.get("corrected") or form.text
    explanation = context.searcher.explain(
        searched,
        document.id,
        filters=form.filters,
        match=form.match,
        languages=context.languages,
        scope=form.scope,
        labels=context.labels,
    )
    return _render(context, "explain.html", document, explanation=explanation, searched=searched)


def _render(context: RequestContext, template: str, document: Document, **values: object) -> Response:
    """The links of a detail page carry the search's parameters, so that it can lead back to the results."""
    search = SearchForm.read(context)
    here = partial(search.page_link, id=document.id, corrected=context.parameters.get("corrected"))
    return context.render(template, document=document, query=search.text, search=search, here=here, **values)


def _cacheable_document(context: RequestContext, *, whole: bool = False) -> Document:
    document = context.document(whole=whole)
    if document.noarchive:
        raise HTTPException(403, "This page asks search engines not to show a copy of it (noarchive).")
    return document


def _is_page(document: Document, content: Content) -> bool:
    """HTML with no text may have hung or crashed the parser, so do not parse it in the server's process."""
    is_html = document.filetype == "html" and not content.body.startswith(_GZIP)
    return is_html and bool(document.content) and len(content.body) <= _LARGEST_COPY


def _stored_response(context: RequestContext, document: Document) -> Content | None:
    from indexer.documents.responses import indexed_responses

    if document.is_edited:  # the response may have text that the owner took out
        return None
    response = indexed_responses(context.crawl, context.config, [document]).get(document.id)
    return response.read() if response else None


def _required_response(context: RequestContext, document: Document) -> Content:
    if not (content := _stored_response(context, document)):
        raise HTTPException(404, "This server has only the text of that page.")
    return content
