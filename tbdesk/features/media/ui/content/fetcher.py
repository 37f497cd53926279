"""Loads what charts ask for on a thread of its own, and keeps the latest of it."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress

from PySide6.QtCore import QObject, Qt, QTimer, Signal, Slot

from tbdesk.features.media.ui.content.kinds import LoadedMedia, MediaRequest
from tbdesk.features.media.ui.content.placeholder import Placeholder, scene_figure
from tbdesk.model.problem import reason

BUDGET = 96 << 20
_STUCK_MILLISECONDS, _MOST_STUCK = 2000, 16


class MediaFetcher(QObject):
    """All of it but the loading is on the GUI thread."""

    arrived = Signal(str)
    """With the owner whose first request has been loaded."""
    _done = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.idle = True
        self._kept: OrderedDict[Hashable, LoadedMedia] = OrderedDict()
        self._wanted: dict[str, tuple[MediaRequest, LoadedMedia | None]] = {}
        self._ahead: dict[str, list[MediaRequest]] = {}
        self._latest: dict[str, LoadedMedia] = {}
        """What was last loaded for each owner, however large; and below, its key."""
        self._keys: dict[str, Hashable] = {}
        self._under_way: set[str | None] = set()
        """The owners. More than one only while a source hangs, so that the others' pictures still come."""
        self._stuck = QTimer(self, singleShot=True, interval=_STUCK_MILLISECONDS)
        self._stuck.timeout.connect(self._start_next)
        self._done.connect(self._take, Qt.ConnectionType.QueuedConnection)

    def get(self, owner: str, request: MediaRequest, ahead: Sequence[MediaRequest] = ()) -> LoadedMedia | None:
        """What was asked for; or else, while that loads, what the owner had before. `ahead` is loaded when idle."""
        self._wanted.pop(owner, None)
        if request.key in self._kept:
            self._kept.move_to_end(request.key)
            self._latest[owner] = self._kept[request.key]
        elif self._keys.get(owner) != request.key:
            self._wanted[owner] = request, self._latest.get(owner)
        self._keys[owner] = self._keys.get(owner) if owner in self._wanted else request.key
        loaded = self._latest.get(owner)
        self._ahead[owner] = list(ahead) if loaded and loaded.nbytes < BUDGET // 32 else []
        self._go_on()
        return loaded

    @property
    def is_up_to_date(self) -> bool:
        return not self._wanted

    def keep_only(self, owners: Collection[str]) -> None:
        for table in (self._wanted, self._ahead, self._latest, self._keys):
            for owner in table.keys() - owners:
                del table[owner]
        if not owners:
            self._kept.clear()

    def _go_on(self) -> None:
        if not self._stuck.isActive():
            self._start_next()

    def _start_next(self) -> None:
        for owner, (request, earlier) in self._wanted.items():
            if owner not in self._under_way and len(self._under_way) < _MOST_STUCK:
                self._start(owner, request, earlier)
                return
        for requests in () if self._under_way else sorted(self._ahead.values(), key=len, reverse=True):
            while requests:
                if (request := requests.pop(0)).key not in self._kept:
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
            with suppress(RuntimeError):  # The window has gone.
                self._done.emit((owner, request.key, loaded))

        self.idle = False
        self._under_way.add(owner)
        self._stuck.start()
        thread = threading.Thread(
            target=load, name="tbdesk-media", daemon=True
        )  # A hung mount must not block quitting.
        # A panel that has just appeared is laid out first, which takes far longer beside a busy thread.
        QTimer.singleShot(0 if self._kept else 50, self, lambda: thread.start())  # Qt keeps no method's object alive.

    @Slot(object)
    def _take(self, result: tuple[str | None, Hashable, LoadedMedia]) -> None:
        owner, key, loaded = result
        self._under_way.discard(owner)
        self._stuck.stop()
        self.idle = not self._under_way
        self._kept[key] = loaded
        size = sum(one.nbytes for one in self._kept.values())
        while size > BUDGET or len(self._kept) > 500:
            size -= self._kept.popitem(last=False)[1].nbytes
        for waiting in [name for name, (request, _) in self._wanted.items() if name == owner or request.key == key]:
            # One that has moved on still shows this meanwhile, and goes to the back of the queue.
            request, _ = self._wanted.pop(waiting)
            self._latest[waiting], self._keys[waiting] = loaded, key
            if request.key != key:
                self._wanted[waiting] = request, loaded
            self.arrived.emit(waiting)
        self._go_on()
