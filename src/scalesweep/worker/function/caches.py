"""The caches of `functools` that a kernel can get at."""

import functools
from collections.abc import Iterable
from typing import Any

CACHE = type(functools.cache(int))


class Caches:
    def __init__(self, reached: Iterable[Any]) -> None:
        self._misses = {each: each.cache_info().misses for each in reached if type(each) is CACHE}

    def filled(self) -> list[Any]:
        """Those that have gained an entry since the last look."""
        before, self._misses = self._misses, Caches(self._misses)._misses
        return [each for each in before if self._misses[each] != before[each]]


def is_a_users_cache(value: Any) -> bool:
    code = getattr(value.__wrapped__, "__code__", None) if type(value) is CACHE else None
    return code is not None and "-packages" not in code.co_filename
