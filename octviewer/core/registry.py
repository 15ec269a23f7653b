"""The one place where readers, exporters, models and augmentations are made known."""

from importlib import import_module
from typing import Generic, TypeVar

from octviewer.core.errors import OctviewerError

T = TypeVar("T")


class Registry(Generic[T]):
    """Things of one kind, by name. The `builtins` modules call `add` as a plugin does, on first use."""

    def __init__(self, kind: str, *builtins: str) -> None:
        self._kind = kind
        self._builtins = builtins
        self._entries: dict[str, T] = {}

    def add(self, name: str, entry: T) -> None:
        if name in self._entries:
            raise ValueError(f"There is already a {self._kind} named {name!r}.")
        self._entries[name] = entry

    def all(self) -> dict[str, T]:
        for module in self._builtins:
            import_module(module)
        return dict(self._entries)

    def __getitem__(self, name: str) -> T:
        entries = self.all()
        if name not in entries:
            raise OctviewerError(f"There is no {self._kind} named {name!r}. Choose from: {', '.join(entries)}.")
        return entries[name]
