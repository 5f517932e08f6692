"""One walk over a page's tree, which finds every element that matters and marks where lines end.

A CSS query is a walk of its own for each selector in it, so the other modules ask this outline instead.
"""

from selectolax.lexbor import LexborHTMLParser, LexborNode

# Elements that only ever stand beside their own kind, so that a line break before each is enough.
_ITEMS = "li dd td th option br hr"
_BLOCKS = "p pre blockquote address table caption dl ol menu dir figure figcaption details summary fieldset"
_BLOCKS += " legend center article hgroup dialog button textarea xmp listing plaintext"
_REGIONS = "div section ul form main nav aside header footer search"
_HEADINGS = "h1 h2 h3 h4 h5 h6"
_UNSEEN = "style select datalist noframes noembed rt rp"
_RARE = "title meta link base script noscript area frame iframe svg"


def _ids(names: str) -> frozenset[int]:
    tree = LexborHTMLParser("")
    return frozenset(tree.create_node(name).tag_id for name in names.split())


_ITEM_IDS, _BLOCK_IDS, _REGION_IDS, _HEADING_IDS, _UNSEEN_IDS, _RARE_IDS = map(
    _ids, (_ITEMS, _BLOCKS, _REGIONS, _HEADINGS, _UNSEEN, _RARE)
)
(_A,), (_DT,) = _ids("a"), _ids("dt")
_WANTED = _ITEM_IDS | _BLOCK_IDS | _REGION_IDS | _HEADING_IDS | _UNSEEN_IDS | _RARE_IDS | {_A, _DT}

# Naming the argument's type skips a dispatch that takes as long as the insertion.
_insert_before = LexborNode.insert_before["bytes"]  # type: ignore[index]
_insert_after = LexborNode.insert_after["bytes"]  # type: ignore[index]


class Outline:
    """Each list is in document order."""

    def __init__(self, root: LexborNode) -> None:
        self.anchors: list[LexborNode] = []
        self.regions: list[LexborNode] = []  # elements that may be the main text, or navigation
        self.headings: list[LexborNode] = []  # with the terms that a reference manual defines
        self.unseen: list[LexborNode] = []  # elements whose text is not shown
        self.rare: dict[str | None, list[LexborNode]] = {name: [] for name in _RARE.split()}

        for node in root.traverse():
            tag = node.tag_id
            if tag not in _WANTED:
                continue
            if tag == _A:
                self.anchors.append(node)
            elif tag in _ITEM_IDS:
                _insert_before(node, b"\n")
            elif tag in _RARE_IDS:
                self.rare[node.tag].append(node)
            elif tag in _UNSEEN_IDS:
                self.unseen.append(node)
            else:
                _insert_before(node, b"\n")
                _insert_after(node, b"\n")
                if tag in _REGION_IDS:
                    self.regions.append(node)
                elif tag in _HEADING_IDS or (tag == _DT and node.id):
                    self.headings.append(node)
