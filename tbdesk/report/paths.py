"""Takes absolute paths and the names of remote hosts out of a report's text."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from tbdesk.model.math_text import Span, spans_of
from tbdesk.model.snapshot import Source
from tbdesk.model.text import encodable, encodable_text, printable, unique_name
from tbdesk.storage.locations import address_of, is_remote

MAX_TEXT_LENGTH = 2000

_NAME = r"""[^\s/\\:;,"'`<>|()\[\]{}“”]++"""
_PATH = re.compile(
    rf"""
    (?<![A-Za-z0-9+.-])[A-Za-z][A-Za-z0-9+.-]++://[^\s"'`<>|“”,;)]*+      # s3://bucket/runs
    | (?<![\w.-])[\w.-]++@[\w.-]++:(?=[~/])~?(?:/++{_NAME})*+/?           # user@host:/runs
    | (?<![^\W_])[A-Za-z]:(?:[/\\]++{_NAME})++[/\\]?                      # C:\runs
    | (?<![\w\\])\\{{2,}}+{_NAME}(?:\\++{_NAME})++\\?                     # \\server\share
    | (?<![^\W_])(?<![.…~*%)\]}}])/{_NAME}(?:/++{_NAME})++/?              # /data/runs
    | (?<=(?<!\S)-[IL])(?:/++{_NAME})++/?                                 # -I/usr/include
    | ^/{_NAME}/?$                                                        # /scratch
    """,
    re.VERBOSE,
)
_HOME = re.compile(r"(?:[A-Za-z]:)?/(?:home|Users)/[^/]+")
_HOST_IN_FILE_NAME = re.compile(r"(\.tfevents\.[0-9]+\.)[\w.-]*\w")


class PathRemover:
    """Every text of a report goes through `clean`. A path keeps only its last name, as in `…/train.csv`."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._short_forms: dict[str, str] = {}
        self._taken: set[str] = set()
        self._hosts: set[str] = set()
        self._labels = {encodable(source.path): _label_of(source) for source in sources}
        for source in sources:
            if is_remote(source.path):
                with suppress(OSError):
                    address = address_of(source.path)
                    self._hosts.add(address.host)
        home = encodable(os.path.expanduser("~"))
        for separator in ("\\", "\\\\", "/"):  # Logs have a path of Windows in any of these forms.
            self._labels.setdefault(home.replace("\\", separator), "~")
        known = sorted((path for path in self._labels if path.strip("/\\")), key=len, reverse=True)
        self._known = re.compile(rf"(?<![^\W_])(?:{_any_of(known)})(?![\w-]|\.\w)")
        hosts = _any_of(sorted(self._hosts, key=len, reverse=True))
        self._host_prefix = re.compile(rf"(?<![\w.-])(?:[\w.-]+@)?(?:{hosts}):(?=\S)")
        self._host = re.compile(rf"(?<![\w.-])(?:[\w.-]+@)?(?:{hosts})(?![\w-])")

    @property
    def source_labels(self) -> list[str]:
        return [label for label in self._labels.values() if label != "~"]

    def clean(self, text: str) -> str:
        """Returns one line of printable text."""
        if len(text) > MAX_TEXT_LENGTH:
            text = f"{text[:MAX_TEXT_LENGTH]}…"
        text = encodable_text(text)
        if "/" in text or "\\" in text or ":" in text:
            text = self._known.sub(lambda match: self._labels[match[0]], text)
            text = _PATH.sub(self._shortened, self._host_prefix.sub("", text))
        return printable(text)

    def clean_spans(self, label: str) -> list[Span]:
        """Keeps the math of a label that the user wrote."""
        return [span._replace(text=self.clean(span.text)) for span in spans_of(label)]

    def clean_message(self, text: str) -> str:
        """For a problem or a note, in which the name of a host may also stand alone."""
        text = _HOST_IN_FILE_NAME.sub(r"\1…", self.clean(encodable(text)))
        return self._host.sub("[host]", text)

    def _shortened(self, match: re.Match[str]) -> str:
        """Different paths stay different, so that a column of hyperparameters still tells the runs apart."""
        path = match[0]
        if path not in self._short_forms:
            plain = re.sub(r"[/\\]+", "/", re.sub(r"^[^/\\]+://[^/]*|^[^/\\]+@[^:]*:|\?.*", "", path)).rstrip("/")
            name = "~" if _HOME.fullmatch(plain) else f"…/{plain.rpartition('/')[2]}"
            if name in self._taken:
                name = unique_name(f"{name} ({len(self._taken) + 1})", self._taken)
            self._taken.add(name)
            self._short_forms[path] = name
        return self._short_forms[path]


def _label_of(source: Source) -> str:
    """The label of a host's or a bucket's root is its name."""
    if is_remote(source.path):
        below = source.path.partition("://")[2].partition("/")[2]
        return encodable(below.rpartition("/")[2]).strip("~") or "remote logs"
    return source.label.strip("/") or "logs"


def _any_of(texts: Sequence[str]) -> str:
    """Returns a pattern, which matches nothing if there are no texts."""
    return "|".join(map(re.escape, texts)) or "(?!)"
