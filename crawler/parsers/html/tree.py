"""Build a page's tree, with the parts that a browser or React would move into place."""

import turbohtml
from turbohtml import Comment, Element, Node

from crawler.parsers.html.outline import is_inside


def build_tree(html: str) -> Element:
    """Return the `html` element. As in browsers, elements nested more than 512 deep become siblings."""
    root = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False).root
    assert root is not None  # HTML's rules give every input a root
    if templates := root.select("template"):
        for node in templates:
            if "shadowrootmode" in node.attrs and len(node) and node.parent is not None:
                node.insert_after(*node[0])
            node.clear()  # the content of any other template is not part of the page
        _place_streamed_parts(root, templates)
    return root


def body_of(root: Element) -> Element | None:
    """A frameset has no body."""
    return next((node for node in root if isinstance(node, Element) and node.tag == "body"), None)


def _place_streamed_parts(root: Element, templates: list[Element]) -> None:
    """Do what React's script does with a part that the server sent late: put it in place of "Loading...".

    The part is a hidden `<div id="S:1">`. Its place is `<template id="B:1">`, or `P:1` with no fallback.
    """
    places = {name: node for node in templates if ":" in (name := node.attr("id") or "")}
    if not places:
        return
    for part in root.select('[hidden][id*="S:"]'):
        name = part.attr("id") or ""
        place = places.get(name.replace("S:", "B:"), places.get(name.replace("S:", "P:")))
        if place is None or is_inside(place, (part,)) or not is_inside(place, (root,)):
            continue
        del part.attrs["hidden"]
        part.extract()
        if "B:" in (place.attr("id") or ""):
            _remove_fallback(place)
        place.insert_before(part)


def _remove_fallback(place: Element) -> None:
    """Remove the nodes up to the `<!--/$-->` that ends this part."""
    fallback: list[Node] = []
    depth = 1
    for node in place.next_siblings:
        comment = node.data.strip() if isinstance(node, Comment) else ""
        depth += comment.startswith("$") - (comment == "/$")
        if not depth:
            for it in fallback:
                it.extract()
            return
        fallback.append(node)
