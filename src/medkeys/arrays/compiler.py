"""Numba's compiler, for the loops that NumPy cannot do fast.

Loading Numba takes longer than tagging a few records. So each loop that tagging needs has a plain reference
that gives the very same numbers, and a short run uses those alone. A loop compiles in a fraction of a second
if it only indexes arrays. Sorting, or assigning an array to a slice, adds seconds.
"""

import functools
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from medkeys.arrays.types import Ints

Function = TypeVar("Function", bound=Callable[..., Any])

_SECONDS_TO_LOAD_NUMBA = 0.4
_seconds_for_references = 0.0


def compiled(*callees: Callable[..., Any], fastmath: bool = False) -> Callable[[Function], Function]:
    """Compile a loop at its first call, together with the functions of its file that it calls."""

    def decorate(loop: Function) -> Function:
        @functools.wraps(loop)
        def call(*values: Any) -> Any:
            return _compile(loop, callees, fastmath)(*values)

        return cast("Function", call)

    return decorate


@functools.cache
def _compile(loop: Callable[..., Any], callees: tuple[Callable[..., Any], ...], fastmath: bool) -> Any:
    """Numba keeps its work on disk, unless neither the package nor the home can be written."""
    from numba import extending, njit

    for callee in callees:
        extending.register_jitable(callee)
    try:
        return njit(loop, cache=True, nogil=True, fastmath=fastmath)
    except RuntimeError:
        return njit(loop, nogil=True, fastmath=fastmath)


def of_one_type(numbers: Ints) -> NDArray[np.int64]:
    """The integers as a loop should get them: it is compiled again for each type, layout and access."""
    return np.require(numbers, np.int64, ["C_CONTIGUOUS", "WRITEABLE"])


def with_reference(reference: Callable[..., Any]) -> Callable[[Function], Function]:
    """Let `reference` stand in for a function that needs Numba, after `prefer_references`."""

    def decorate(tuned: Function) -> Function:
        @functools.wraps(tuned)
        def either(*values: Any) -> Any:
            global _seconds_for_references
            if _seconds_for_references <= 0:
                return tuned(*values)
            began = time.thread_time()
            outputs = reference(*values)
            _seconds_for_references -= time.thread_time() - began
            return outputs

        return cast("Function", either)

    return decorate


def prefer_references(has_few_records: bool = True) -> None:
    """Use the references until they have cost as much time as loading Numba would, or else never."""
    global _seconds_for_references
    _seconds_for_references = _SECONDS_TO_LOAD_NUMBA * has_few_records
