"""NumPy's functions as ONNX operators, with those arguments that the forward pass uses."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import spox.opset.ai.onnx.v20 as op
from spox import Var

from shoreup.numerics.rows import histograms, kth_largest, look_up
from shoreup.serving.onnx.traced import FUNCTIONS, UFUNCS, Traced, alike, full, integers, variable


def _composed(function: Callable[..., Any]) -> Callable[..., Var]:
    """A ufunc that ONNX Runtime lacks, from those that it has."""
    return lambda *inputs: variable(function(*map(Traced, inputs)), inputs[0].unwrap_tensor().dtype)


def _logical_or_bitwise(logical: Callable[..., Var], bitwise: Callable[..., Var]) -> Callable[..., Var]:
    return lambda *inputs: (logical if inputs[0].unwrap_tensor().dtype == np.bool_ else bitwise)(*inputs)


def _arcsinh(x: Traced) -> Any:
    """In float64, which rounds to the float32 that NumPy gives more often than ONNX Runtime's own does."""
    wide: Any = x.astype(np.float64)
    return np.copysign(np.log(abs(wide) + np.hypot(wide, 1)), wide)


def _arctan2(y: Any, x: Any) -> Any:
    acute = Traced(op.atan(variable(abs(y) / np.maximum(abs(x), 1e-30), np.float32)))
    return np.copysign(np.where(x < 0, np.pi - acute, acute), y)


UFUNCS.update({np.add: op.add, np.subtract: op.sub, np.multiply: op.mul, np.divide: op.div, np.matmul: op.matmul})
UFUNCS.update({np.negative: op.neg, np.absolute: op.abs, np.floor: op.floor, np.remainder: op.mod})
UFUNCS.update({np.sqrt: op.sqrt, np.exp: op.exp, np.log: op.log, np.tanh: op.tanh, np.power: op.pow})
UFUNCS.update({np.equal: op.equal, np.less: op.less, np.greater: op.greater, np.isnan: op.isnan, np.isinf: op.isinf})
UFUNCS.update(
    {
        np.less_equal: op.less_or_equal,
        np.greater_equal: op.greater_or_equal,
        np.not_equal: lambda a, b: op.not_(op.equal(a, b)),
        np.isfinite: lambda x: op.not_(op.or_(op.isnan(x), op.isinf(x))),
        np.maximum: lambda a, b: op.max([a, b]),
        np.minimum: lambda a, b: op.min([a, b]),
        np.bitwise_and: _logical_or_bitwise(op.and_, op.bitwise_and),
        np.bitwise_or: _logical_or_bitwise(op.or_, op.bitwise_or),
        np.bitwise_xor: _logical_or_bitwise(op.xor, op.bitwise_xor),
        np.invert: _logical_or_bitwise(op.not_, op.bitwise_not),
        np.left_shift: partial(op.bit_shift, direction="LEFT"),
        np.right_shift: partial(op.bit_shift, direction="RIGHT"),
        np.arcsinh: _composed(_arcsinh),
        np.arctan2: _composed(_arctan2),
        np.copysign: _composed(lambda x, sign: np.where(sign < 0, -abs(x), abs(x))),
        np.expm1: _composed(lambda x: np.exp(x.astype(np.float64)) - 1),
        np.hypot: _composed(lambda a, b: np.sqrt(a * a + b * b)),
        np.logaddexp: _composed(lambda a, b: np.maximum(a, b) + np.log(1 + np.exp(-abs(a - b)))),
    }
)


def _traces(function: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return lambda stand_in: FUNCTIONS.setdefault(function, stand_in)


def _reduce(operator: Callable[..., Var], X: Traced, axis: int, keepdims: bool = False, dtype: Any = None) -> Traced:
    return Traced(operator(variable(X, dtype or X.dtype), integers(axis), keepdims=int(keepdims)))


FUNCTIONS.update(
    {
        np.sum: partial(_reduce, op.reduce_sum),
        np.mean: partial(_reduce, op.reduce_mean),
        np.max: partial(_reduce, op.reduce_max),
        np.min: partial(_reduce, op.reduce_min),
        np.prod: lambda X, axis: np.exp(np.log(X).sum(axis=axis)),  # of probabilities, in float64
        np.any: lambda X, axis: X.sum(axis=axis, dtype=np.int32) > 0,
        np.all: lambda X, axis: ~(~X).any(axis=axis),
        np.argmax: lambda X, axis: Traced(op.arg_max(X.var, axis=axis, keepdims=0)),
        np.take: lambda X, at, axis=0: Traced(op.gather(X.var, variable(at, np.int64), axis=axis)),
        np.delete: lambda X, at, axis: X.take(np.delete(np.arange(X.shape[axis]), at), axis=axis),
        np.diff: lambda X: X[..., 1:] - X[..., :-1],
        np.flatnonzero: lambda X: Traced(op.non_zero(X.var))[0],
        np.einsum: lambda equation, *arrays: Traced(op.einsum(alike(arrays), equation=equation)),
        np.concatenate: lambda arrays, axis=0, dtype=None: Traced(op.concat(alike(arrays, dtype), axis=axis)),
        np.hstack: lambda matrices: np.concatenate(matrices, axis=1),
        np.column_stack: lambda columns: np.stack(columns, axis=1),
    }
)


@_traces(np.stack)
def _stack(arrays: Sequence[Any], axis: int = 0, dtype: Any = None) -> Traced:
    return Traced(op.concat([op.unsqueeze(var, integers(axis)) for var in alike(arrays, dtype)], axis=axis))


@_traces(np.where)
def _where(condition: Any, *choices: Any) -> Traced:
    first, second = map(Traced, alike(choices))
    wide = np.int64 if first.dtype.kind == "u" else first.dtype  # ONNX Runtime has no Where for uint32
    return Traced(op.where(variable(condition, bool), *alike([first, second], wide))).astype(first.dtype)


@_traces(np.clip)
def _clip(X: Any, min: Any = None, max: Any = None) -> Traced:
    X = X if min is None else np.maximum(X, min)
    return X if max is None else np.minimum(X, max)


@_traces(np.swapaxes)
def _swapaxes(X: Traced, first: int, second: int) -> Traced:
    order = list(range(X.ndim))
    order[first], order[second] = order[second], order[first]
    return Traced(op.transpose(X.var, perm=order))


@_traces(np.pad)
def _pad(X: Traced, widths: Any, constant_values: Any = 0) -> Traced:
    return Traced(op.pad(X.var, integers(*np.transpose(widths).ravel()), variable(constant_values, X.dtype)))


@_traces(np.full)
def _full(shape: tuple[int | None, ...], value: Any, dtype: Any, like: Any, **layout: Any) -> Traced:
    axis = like.shape.index(None)
    rows = Traced(op.constant_of_shape(op.shape(like.var, start=axis, end=axis + 1), value=np.full(1, value, dtype)))
    spread = rows[tuple(slice(None) if n is None else None for n in shape)]
    return Traced(op.expand(spread.var, integers(*(1 if n is None else n for n in shape))))


@_traces(np.gradient)
def _gradient(X: Any, axis: int) -> Traced:
    at = np.arange(X.shape[axis])
    after, before = np.minimum(at + 1, at[-1]), np.maximum(at - 1, 0)
    steps = (after - before).reshape(-1, *[1] * (X.ndim - 1 - axis))
    return (X.take(after, axis=axis) - X.take(before, axis=axis)) / steps.astype(X.dtype)


@_traces(np.tensordot)
def _tensordot(vector: np.ndarray, X: Any, axes: int) -> Traced:
    if vector.ndim != 1 or axes != 1:
        raise TypeError("tensordot is traced for a vector and the first axis")
    return (vector.reshape(-1, *[1] * (X.ndim - 1)) * X).sum(axis=0)


@look_up.register(Traced)
def _look_up(rows: Any, table: np.ndarray) -> Any:
    return Traced(op.gather(op.const(table), rows.var))


@kth_largest.register(Traced)
def _kth_largest(X: Any, k: int) -> Any:
    return Traced(op.top_k(X.var, integers(k), sorted=0)[0]).min(axis=1, keepdims=True)


@histograms.register(Traced)
def _histograms(bins: Any, weights: Any, width: int) -> Any:
    empty = full(bins, 0, weights.dtype, width)
    return Traced(op.scatter_elements(empty.var, bins.var, weights.var, axis=1, reduction="add"))
