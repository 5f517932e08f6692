from indexer.query.tree import Term
from indexer.search.snippets import Highlighter


def test_a_match_in_the_last_sentence_is_shown_with_the_sentences_before_it():
    text = "Nothing here. " * 20 + "Prune in winter. Cut above a bud. Burn hazel."
    snippet = Highlighter([Term("hazel", ("hazel",))], 50).excerpt(text, text.index("hazel"), "en")
    assert snippet.text == "Prune in winter. Cut above a bud. Burn hazel."
