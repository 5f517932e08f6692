"""One walk over a page's tree, which finds every element that matters and marks where lines end.

A CSS query is a walk of its own for each selector in it, so the other modules ask this outline instead.
"""

from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

_ANCHOR, _ITEM, _REGION, _BLOCK, _HEADING, _TERM, _LANDMARK, _UNSEEN, _RARE = range(1, 10)
_NAMES = {
    _ANCHOR: "a",
    # These only ever stand beside their own kind, so a line break before each is enough.
    _ITEM: "li dd td th br hr",
    _REGION: "div section ul form",
    _BLOCK: "p pre blockquote address table caption dl ol menu dir figure figcaption details summary fieldset"
    " legend center article hgroup dialog button textarea xmp listing plaintext",
    _HEADING: "h1 h2 h3 h4 h5 h6",
    _TERM: "dt",
    _LANDMARK: "main nav aside header footer search",
    _UNSEEN: "style select datalist noframes noembed rt rp",
    _RARE: "title meta link base script noscript area frame iframe svg",
}
_TREE = LexborHTMLParser("")
_KINDS = {_TREE.create_node(name).tag_id: kind for kind, names in _NAMES.items() for name in names.split()}
H1 = _TREE.create_node("h1").tag_id

# Naming the argument's type skips a dispatch that takes as long as the insertion.
_insert_before = LexborNode.insert_before["bytes"]  # type: ignore[index]
_insert_after = LexborNode.insert_after["bytes"]  # type: ignore[index]


class Outline:
    """Each list is in document order."""

    def __init__(self, root: LexborNode) -> None:
        self.anchors: list[LexborNode] = []
        self.landmarks: list[LexborNode] = []  # elements whose tag says what part of the page they are
        self.regions: list[LexborNode] = []  # elements whose class or id may say so
        self.headings: list[LexborNode] = []  # with the terms that a reference manual defines
        self.unseen: list[LexborNode] = []  # elements whose text is not shown
        self.rare: defaultdict[str | None, list[LexborNode]] = defaultdict(list)  # by tag

        kind_of = _KINDS.get
        for node in root.traverse():
            kind = kind_of(node.tag_id)
            if kind is None:
                continue
            if kind == _ANCHOR:
                self.anchors.append(node)
            elif kind == _ITEM:
                _insert_before(node, b"\n")
            elif kind < _UNSEEN:
                _insert_before(node, b"\n")
                _insert_after(node, b"\n")
                if kind == _REGION:
                    self.regions.append(node)
                elif kind == _HEADING or (kind == _TERM and node.id):
                    self.headings.append(node)
                elif kind == _LANDMARK:
                    self.landmarks.append(node)
            elif kind == _UNSEEN:
                self.unseen.append(node)
            else:
                self.rare[node.tag].append(node)


def has_ancestor(node: LexborNode, *tags: str) -> bool:
    parent = node.parent
    while parent is not None and parent.tag not in tags:
        parent = parent.parent
    return parent is not None
