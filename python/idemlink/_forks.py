"""Closes the stores that are open before a `fork`, since a child would take their locks for its own."""

import os
import weakref
from typing import Protocol


class _Native(Protocol):
    def close_store(self) -> None: ...


class _StoreUser(Protocol):
    @property
    def _native(self) -> _Native: ...


store_users: weakref.WeakSet[_StoreUser] = weakref.WeakSet()
"""Each of these opens its store again when it next needs it."""


def _close_stores() -> None:
    for user in list(store_users):
        user._native.close_store()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_stores)
