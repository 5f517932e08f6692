"""What `why` answers."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    #: Plain text, which may quote pages and servers.
    sentences: list[str]


@dataclass(frozen=True, slots=True)
class Story:
    #: In its normal form, where it has one.
    url: str
    indexed: bool
    verdict: str
    sections: list[Section]

    def text(self) -> str:
        lines = [self.url, self.verdict]
        for section in self.sections:
            lines += ["", section.title, *(f"  {' '.join(it.splitlines())}" for it in section.sentences)]
        return "\n".join(lines)
