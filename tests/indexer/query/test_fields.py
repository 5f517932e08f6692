import pytest

from indexer.query.fields import names
from tests.support.documents import document


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("max_wal_size", "maxwalsize"),
        ("os.path.join(path, *paths)", "ospathjoin"),
        ("static\u00a0int parse (text)", "staticintparse"),
        ("write ahead log files", "writeaheadlogfiles"),
        ("or null if it has none", ""),
        ("was successful.", ""),
    ],
)
def test_a_short_line_is_a_name_unless_it_is_a_piece_of_a_sentence(line, name):
    assert names(document("page", f"Before\n{line}\nafter"))["content_name"].strip() == name
