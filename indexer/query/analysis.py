"""Split text into words. Pages and queries are analysed in the same way.

A word is a run of letters and digits, lower-cased and without accents. Compound terms become phrases:
`os.path.join`, `max_wal_size`, `C++` (a letter and a sign) and 東京都 (one word per character). They can
then be found whole or by any part, although the text is indexed only once.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

#: Longer words, in bytes of UTF-8, are not indexed.
LONGEST_WORD = 200

#: The scripts in which each character is a word, as ranges for a character class: Thai, Lao, Myanmar, Khmer,
#: kana, Han and Hangul.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
)

# Signs that must be searchable are replaced with rare letters, because tokenizers drop punctuation.
PLUS_PLUS, SHARP, BREAK = "\u1429\u1429", "\u2d4c", "\u1427"

#: Patterns and their replacements, applied before tokenizing. They must also be valid in Java.
SIGNS = {
    r"\+\+(?<=[A-Za-z]\+\+)": f" {PLUS_PLUS} ",
    r"#(?<=\b[A-Za-z]#)(?!\w)": f" {SHARP} ",
}
#: Punctuation inside unspaced text becomes `BREAK`, so that 東京。都 does not match the phrase 東京都.
PUNCTUATION = f"(?<=[{UNSPACED}])[、。，．！？；：,.!?;:]+ ?(?=[{UNSPACED}])"  # noqa: RUF001

_PLUS_PLUS, _SHARP = map(re.compile, SIGNS)
# These patterns begin with a literal character, which makes them several times faster.
_SECTION_NUMBER = re.compile(r"\n(?:[A-Z]?[0-9][0-9.]*+|[A-Z]\.[0-9.]*+)[ \u00a0]")
_ARGUMENTS = re.compile(r"\((?<=\w\().*")
_BEYOND_LATIN = re.compile("[^\0-\u02ff\u2000-\u206f]")
_MARKS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u0652]+")
_TO_DECOMPOSE = re.compile("[\u0386-\u03ce\u0401\u0451\u1f00-\u1fff]+")
_TO_NARROW = re.compile("[\u3000\ufb00-\ufb06\uff01-\uffef]+")
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)([、。,.!?;:]+ ?(?=[{UNSPACED}]))?")
_NO_SPACE = f" (?=[+#])|(?<=[{UNSPACED}]) (?=[{UNSPACED}])"
_OTHER_SEPARATORS = re.compile(r"[^\0-\x7f\w]+")
_ASCII_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != "\n")


def analyzer() -> TextAnalyzer:
    """Return the Tantivy analyzer. Its input must have been through `prepare`."""
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(LONGEST_WORD + 1))
    return builder.filter(Filter.lowercase()).filter(Filter.ascii_fold()).build()


_ANALYZER = analyzer()


def words(text: str) -> list[str]:
    return _ANALYZER.analyze(prepare(text))


def spelled(found: Iterable[str]) -> str:
    """Join analysed words into readable text, restoring `++` and `#`."""
    text = " ".join(word for word in found if word != BREAK).replace(PLUS_PLUS, "++").replace(SHARP, "#")
    return text if text.isascii() and "+" not in text and "#" not in text else re.sub(_NO_SPACE, "", text)


def prepare(text: str) -> str:
    """Apply the steps that `analyzer` cannot do. Most pages need none, and cost only a scan."""
    if not text.isascii() and _needs_normalizing(text):
        text = "\n".join([line if line.isascii() else _split_unspaced(line) for line in text.split("\n")])
    if "+" in text:
        text = _PLUS_PLUS.sub(f" {PLUS_PLUS} ", text)
    if "#" in text:
        text = _SHARP.sub(f" {SHARP} ", text)
    return text


def normalize(text: str) -> str:
    """Normalize what the filters miss: combining marks, soft hyphens, Greek accents, ё, İ, wide forms."""
    text = _TO_NARROW.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    text = unicodedata.normalize("NFC", text)
    text = _TO_DECOMPOSE.sub(lambda run: unicodedata.normalize("NFD", run[0]), text)
    return _MARKS.sub("", text).replace("\u03c2", "\u03c3").replace("İ", "I")


def exact_key(values: Sequence[str]) -> str:
    """Return each value's exact-match key, one per line: `9.2. Hash Map(n)` gives `HashMap`."""
    if not values:
        return ""
    text = prepare(_ARGUMENTS.sub("", _SECTION_NUMBER.sub("\n", "\n" + "\n".join(values))))
    joined = text.replace("\u00a0", "").encode().translate(None, _ASCII_SEPARATORS).decode()
    return joined if joined.isascii() else _OTHER_SEPARATORS.sub("", joined)


def _needs_normalizing(text: str) -> bool:
    if "\u00ad" in text or "İ" in text:
        return True
    try:
        text.encode("latin-1")  # much faster than the regular expression
    except UnicodeEncodeError as error:
        return bool(_BEYOND_LATIN.search(text, error.start))
    return False


def _split_unspaced(line: str) -> str:
    return _UNSPACED_RUN.sub(_spaced, normalize(line)) if _needs_normalizing(line) else line


def _spaced(run: re.Match[str]) -> str:
    return f" {' '.join(run[1])} {BREAK if run[2] else ''}"
