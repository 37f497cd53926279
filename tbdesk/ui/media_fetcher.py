"""Loads media for charts on background threads, and caches the most recently used results."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from tbdesk.charts.figure import Figure
from tbdesk.model.problem import reason
from tbdesk.ui.charts.placeholder import Placeholder, scene_figure
from tbdesk.ui.gui_calls import gui_calls
from tbdesk.ui.worker_name import WORKER_NAME

_CACHE_BYTES = 96 << 20
_STUCK_MILLISECONDS = 2000
_MAX_THREADS = 16


class LoadedMedia(NamedTuple):
    figure: Callable[[int | None, Any], Figure]
    """Makes the figure for a cursor position and the feature's options. This is fast."""
    nbytes: int = 1000
    data: Any = None


class MediaRequest(NamedTuple):
    key: Hashable
    load: Callable[[LoadedMedia | None], LoadedMedia]
    """Takes the chart's previous result. Do not call it on the GUI thread."""


class MediaFetcher(QObject):
    """Runs on the GUI thread, except for the loading itself. An owner is the title of the card that made a request."""

    arrived = Signal(str)
    """Emitted with an owner when its own request has been loaded, as opposed to one that it asked for `ahead`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setObjectName(WORKER_NAME)
        self.idle = True
        self._cache: OrderedDict[Hashable, LoadedMedia] = OrderedDict()
        self._pending: dict[str, tuple[MediaRequest, LoadedMedia | None]] = {}
        self._ahead: dict[str, list[MediaRequest]] = {}
        self._latest: dict[str, LoadedMedia] = {}
        """Each owner's last result, which is kept even if it is too large for the cache."""
        self._latest_keys: dict[str, Hashable] = {}
        self._loading: set[str | None] = set()
        """The owners whose requests are loading. There are several only while a source hangs, so others still load."""
        self._stuck_timer = QTimer(self, singleShot=True, interval=_STUCK_MILLISECONDS)
        self._stuck_timer.timeout.connect(self._start_next)
        self._gui_calls = gui_calls()

    def get(self, owner: str, request: MediaRequest, ahead: Sequence[MediaRequest] = ()) -> LoadedMedia | None:
        """Returns the result, or the owner's previous result while this one loads. `ahead` is loaded when idle."""
        self._pending.pop(owner, None)
        if request.key in self._cache:
            self._cache.move_to_end(request.key)
            self._latest[owner] = self._cache[request.key]
        elif self._latest_keys.get(owner) != request.key:
            self._pending[owner] = request, self._latest.get(owner)
        self._latest_keys[owner] = self._latest_keys.get(owner) if owner in self._pending else request.key
        loaded = self._latest.get(owner)
        self._ahead[owner] = list(ahead) if loaded and loaded.nbytes < _CACHE_BYTES // 32 else []
        self._start_next_unless_busy()
        return loaded

    @property
    def is_up_to_date(self) -> bool:
        return not self._pending

    def keep_only(self, owners: Collection[str]) -> None:
        for table in (self._pending, self._ahead, self._latest, self._latest_keys):
            for owner in table.keys() - owners:
                del table[owner]
        if not owners:
            self._cache.clear()

    def _start_next_unless_busy(self) -> None:
        if not self._stuck_timer.isActive():
            self._start_next()

    def _start_next(self) -> None:
        for owner, (request, earlier) in self._pending.items():
            if owner not in self._loading and len(self._loading) < _MAX_THREADS:
                self._start(owner, request, earlier)
                return
        if self._loading:
            return
        for requests in sorted(self._ahead.values(), key=len, reverse=True):
            while requests:
                request = requests.pop(0)
                if request.key not in self._cache:
                    self._start(None, request, None)
                    return

    def _start(self, owner: str | None, request: MediaRequest, earlier: LoadedMedia | None) -> None:
        def load() -> None:
            try:
                loaded = request.load(earlier)
            except Exception as error:
                figure = scene_figure(owner or "", Placeholder(f"Cannot be shown: {reason(error)}"))
                loaded = LoadedMedia(lambda step, options: figure)
                if not isinstance(error, MemoryError):
                    sys.excepthook(type(error), error, error.__traceback__)
            self._gui_calls.request(self, partial(self._on_loaded, owner, request.key, loaded))

        self.idle = False
        self._loading.add(owner)
        self._stuck_timer.start()
        # The thread is a daemon, because a hung mount must not block quitting.
        thread = threading.Thread(target=load, name="tbdesk-media", daemon=True)
        # The delay lets a panel that has just appeared finish its layout, which is far slower beside a busy thread.
        # The lambda keeps the thread alive: Qt holds no reference to the object of a bound method.
        QTimer.singleShot(0 if self._cache else 50, self, lambda: thread.start())

    def _on_loaded(self, owner: str | None, key: Hashable, loaded: LoadedMedia) -> None:
        self._loading.discard(owner)
        self._stuck_timer.stop()
        self.idle = not self._loading
        self._cache[key] = loaded
        size = sum(cached.nbytes for cached in self._cache.values())
        while size > _CACHE_BYTES or len(self._cache) > 500:
            size -= self._cache.popitem(last=False)[1].nbytes
        for waiting in [name for name, (request, _) in self._pending.items() if name == owner or request.key == key]:
            # An owner that has since asked for something else shows this result, and goes to the back of the queue.
            request, _ = self._pending.pop(waiting)
            self._latest[waiting], self._latest_keys[waiting] = loaded, key
            if request.key != key:
                self._pending[waiting] = request, loaded
            self.arrived.emit(waiting)
        self._start_next_unless_busy()
