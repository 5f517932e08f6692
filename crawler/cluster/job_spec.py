"""What a coordinator sends its workers: the job, where parts go, and the settings that affect results."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import msgspec

from crawler.config import Config
from crawler.config.folder import find_in
from crawler.config.sharing import SHARED_HEADERS, SHARED_SETTINGS, required_plugins
from crawler.config.textfile import read_text
from crawler.config.values import checked
from crawler.errors import CobnutError
from crawler.frontier.base import Job
from crawler.store.files import FORMAT

# An extra entry in one of these would make a page's links or text depend on which worker fetched it.
_NONE_EXTRA = ("PARSERS", "PARSER_COMMANDS", "URL_NORMALIZERS", "URL_FILTERS", "ITEM_PIPELINES")
_NO_REWRITES = "<regex-normalize/>"


class JobSpec(msgspec.Struct):
    format: int
    job: Job
    segments: str
    bucket: str
    settings: dict[str, Any]
    headers: dict[str, str | None]
    #: The text of regex-normalize.xml.
    rewrites: str
    #: The result of `required_plugins` on the coordinator.
    needs: list[str]

    @classmethod
    def of(cls, job: Job, config: Config, segments: Path) -> Self:
        rewrites = config["URL_REWRITE_FILE"] or find_in(Path(config["CONF_DIR"]), "regex-normalize.xml")
        return cls(
            FORMAT,
            job,
            str(segments),
            config["CLUSTER_BUCKET"],
            {name: config[name] for name in sorted(SHARED_SETTINGS)},
            _plain_headers(config["DEFAULT_REQUEST_HEADERS"]),
            read_text(Path(rewrites)) if rewrites else _NO_REWRITES,
            sorted(required_plugins(config)),
        )

    def dumps(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def loads(cls, text: str | bytes) -> Self:
        try:
            spec = msgspec.json.decode(text, type=cls)
        except msgspec.DecodeError as error:
            raise CobnutError(f"its job spec cannot be read ({error}); run one version everywhere") from error
        if spec.format != FORMAT:
            raise CobnutError(f"it writes format {spec.format}, not {FORMAT}; run one version everywhere")
        return spec

    def check_plugins(self, config: Config) -> None:
        own = required_plugins(config)
        if lacking := sorted(set(self.needs) - own):
            raise CobnutError(
                f"it runs with {', '.join(lacking)}. Plugins, commands, logins and allowed networks are "
                "never taken from Redis, so set the same in this worker's conf folder"
            )
        surplus = own.difference(self.needs)
        if extra := sorted(each for each in surplus if each.startswith(_NONE_EXTRA) and "=None" not in each):
            raise CobnutError(
                f"it runs without {', '.join(extra)}, so this worker would get different results. "
                "Give both the same plugins and conf folder"
            )

    def worker_settings(self, config: Config) -> dict[str, Any]:
        taken = SHARED_SETTINGS & self.settings.keys()
        return {name: checked(name, self.settings[name], "The coordinator's settings") for name in taken} | {
            "DEFAULT_REQUEST_HEADERS": config["DEFAULT_REQUEST_HEADERS"] | _plain_headers(self.headers),
            "DOWNLOAD_HANDLERS": config["DOWNLOAD_HANDLERS"] | {"file": None},
        }

    def worker_job(self) -> Job:
        """Return the job without its file: roots, so that it gives no access to this machine's files."""
        rules = self.job.rules
        roots, injected = (
            tuple(root for root in given if not root.lower().startswith("file:"))
            for given in (rules.roots, rules.injected)
        )
        return replace(self.job, rules=replace(rules, roots=roots, injected=injected))


def _plain_headers(headers: dict[str, str | None]) -> dict[str, str | None]:
    return {name: value for name, value in headers.items() if name.lower() in SHARED_HEADERS}
