"""An array that NumPy code can run on, and that records each step as an ONNX operator."""

from collections.abc import Callable, Iterator, Sequence
from functools import partialmethod
from typing import Any

import numpy as np
import spox.opset.ai.onnx.v20 as op
from numpy.lib.mixins import NDArrayOperatorsMixin
from spox import Tensor, Var, argument

# What stands in for each of NumPy's functions. A ufunc gets variables of the types that NumPy would compute in.
UFUNCS: dict[np.ufunc, Callable[..., Var]] = {}
FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}
_END = np.iinfo(np.int64).max


class Traced(NDArrayOperatorsMixin):
    """It has no values and no `len`, and `shape` has None for the number of rows. A slice is a copy, not a view.

    Code that makes a new array of as many rows calls `np.full` with `like=`. What cannot be traced raises a TypeError.
    """

    def __init__(self, var: Var) -> None:
        self.var = var

    @classmethod
    def input(cls, dtype: Any, *shape: int | str) -> "Traced":
        return cls(argument(Tensor(dtype, ("batch", *shape))))

    @property
    def dtype(self) -> np.dtype:
        return self.var.unwrap_tensor().dtype

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(n if isinstance(n, int) else None for n in self.var.unwrap_tensor().shape or ())

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __array__(self, *args: Any, **options: Any) -> np.ndarray:
        raise TypeError("a traced array has no values")

    __bool__ = __array__

    def __iter__(self) -> Iterator["Traced"]:
        return map(self.__getitem__, range(self.shape[0]))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None) -> Any:
        if method != "__call__" or ufunc not in UFUNCS:
            return NotImplemented
        kinds = [type(x) if type(x) in (int, float) else x.dtype for x in inputs]
        dtypes = ufunc.resolve_dtypes((*kinds, None))
        result = Traced(UFUNCS[ufunc](*map(variable, inputs, dtypes)))
        if out is None:
            return result
        out[0].var = variable(result, out[0].dtype)
        return out[0]

    def __array_function__(self, function: Callable[..., Any], types: Any, args: Any, options: Any) -> Any:
        if function is np.full:
            options = options | {"like": self}
        return FUNCTIONS[function](*args, **options) if function in FUNCTIONS else NotImplemented

    def _method(self, function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        return function(self, *args, **options)

    all, any = partialmethod(_method, np.all), partialmethod(_method, np.any)
    max, min = partialmethod(_method, np.max), partialmethod(_method, np.min)
    sum, prod = partialmethod(_method, np.sum), partialmethod(_method, np.prod)
    mean, argmax = partialmethod(_method, np.mean), partialmethod(_method, np.argmax)
    clip, take = partialmethod(_method, np.clip), partialmethod(_method, np.take)
    swapaxes = partialmethod(_method, np.swapaxes)

    def astype(self, dtype: Any, copy: bool = True) -> "Traced":
        return Traced(variable(self, dtype))

    def reshape(self, *shape: int) -> "Traced":
        return Traced(op.reshape(self.var, integers(*shape)))

    def __getitem__(self, key: Any) -> "Traced":
        var, axis = self.var, 0
        for part in self._parts(key):
            if part is None:
                var = op.unsqueeze(var, integers(axis))
            elif not isinstance(part, slice):
                part = np.flatnonzero(part) if np.asarray(part).dtype == bool else part
                var = op.gather(var, variable(part, np.int64), axis=axis)
                axis += np.ndim(part) - 1
            elif part != slice(None):
                bounds = part.start or 0, _END if part.stop is None else part.stop, axis, part.step or 1
                var = op.slice(var, *map(integers, bounds))
            axis += 1
        return Traced(var)

    def __setitem__(self, key: Any, values: Any) -> None:
        """Along one axis, which is not that of the rows."""
        parts = self._parts(key)
        [axis] = [axis for axis, part in enumerate(parts) if not isinstance(part, slice) or part != slice(None)] or [0]
        order = np.arange(self.shape[axis])
        at = order[parts[axis]]
        new = Traced(op.expand(variable(values, self.dtype), op.shape(self.take(at, axis=axis).var)))
        order[at] = len(order) + np.arange(at.size).reshape(at.shape)
        joined = op.concat([self.var, variable(new if at.ndim else np.stack([new], axis), self.dtype)], axis=axis)
        self.var = op.reshape(op.gather(joined, op.const(order), axis=axis), integers(*(n or -1 for n in self.shape)))

    def _parts(self, key: Any) -> list[Any]:
        parts = list(key) if isinstance(key, tuple) else [key]
        rest = [slice(None)] * (self.ndim - len([part for part in parts if part is not None and part is not ...]))
        return [one for part in parts for one in (rest if part is ... else [part])]


def lifted(value: Any) -> Any:
    """A list of traced arrays is one, as a list of arrays is to NumPy."""
    is_traced_list = isinstance(value, list) and any(isinstance(item, Traced) for item in value)
    return np.stack(value) if is_traced_list else value


def variable(value: Any, dtype: Any) -> Var:
    if not isinstance(value := lifted(value), Traced):
        return op.const(np.asarray(value, dtype))
    return value.var if value.dtype == dtype else op.cast(value.var, to=dtype)


def alike(values: Sequence[Any], dtype: Any = None) -> list[Var]:
    """Variables of one type: by default, the one that NumPy would choose."""
    values = list(map(lifted, values))
    dtype = dtype or np.result_type(*(getattr(value, "dtype", value) for value in values))
    return [variable(value, dtype) for value in values]


def full(like: Any, value: float, dtype: Any, *shape: int) -> Any:
    """With as many rows as `like`."""
    return np.full((like.shape[0], *shape), value, dtype, like=like)


def integers(*values: Any) -> Var:
    return op.const(np.array(values, np.int64))
