"""Collect the relevant elements of a page. Each search walks the tree, so other modules use these lists."""

from collections import defaultdict
from collections.abc import Container

from turbohtml import Element, Node

REGIONS = (
    *("div", "section", "article", "ul", "ol", "form", "main", "nav", "aside", "header", "footer"),
    *("search", "dialog", "button", "table"),
)
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt")
CODE = ("pre", "xmp", "listing", "plaintext")  # their spacing is kept
HIDDEN = ("style", "select", "datalist", "noframes", "noembed", "rt", "rp", "script", "title", "iframe")
_RARE = (
    *("meta", "link", "base", "noscript", "area", "frame", "svg", "img", "time", "sup", "label"),
    *CODE,
    *HIDDEN,
)
INLINE_BOXES = frozenset(("span", "a", "small", "time", "label"))


class Outline:
    """A page's elements, grouped by purpose. Each list is in document order."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.anchors = root.select("a")
        self.spans = root.select("span")
        #: Containers whose tag or attributes may tell their purpose.
        self.regions = list(root.iter_elements(REGIONS))
        self.headings = list(root.iter_elements(HEADINGS))
        self.rare: defaultdict[str, list[Element]] = defaultdict(list)  # by tag
        for node in root.iter_elements(_RARE):
            self.rare[node.tag].append(node)


def parent_of(node: Node) -> Element | None:
    parent = node.parent
    return parent if isinstance(parent, Element) else None


def has_ancestor(node: Node, selector: str) -> bool:
    return (parent := parent_of(node)) is not None and parent.closest(selector) is not None


def is_inside(node: Node | None, containers: Container[Node]) -> bool:
    """Return whether the node or an ancestor is in `containers`."""
    while node is not None and node not in containers:
        node = node.parent
    return node is not None


def container_of(node: Node, containers: Container[Node | None]) -> Node | None:
    """Return the nearest ancestor that is in `containers`."""
    return next(filter(containers.__contains__, node.ancestors), None)


def outermost(nodes: list[Element]) -> list[Element]:
    if len(nodes) < 2:
        return nodes
    distinct = dict.fromkeys(nodes)
    return [node for node in distinct if distinct.keys().isdisjoint(node.ancestors)]
