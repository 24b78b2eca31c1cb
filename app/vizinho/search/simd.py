"""The few steps that numba does not vectorise, as intrinsics in LLVM IR.

That is portable: LLVM picks each CPU's instructions, such as `vpmaddwd` under AVX2.
A tile holds the int16 codes of 64 rows as `[pair of columns, row, column in the pair]`.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Codes = NDArray[np.int16]
Ints32 = NDArray[np.int32]

# Their scores fill half of AVX2's registers, and their comparisons one 64-bit mask.
TILE_ROWS = 64
# One load of a tile serves this many queries, so that multiplying need not wait for the cache.
GROUP = 4
# So many rows are sorted by comparing each with all, in a few vector registers.
SHORTLIST_ROWS = 16
CACHE_LINE = 64
# A judgement: past this many bytes of a row, the CPU has begun to load ahead by itself.
PREFETCHED = 512
# Judgements: a stage of up to so many columns loads the next tile's ahead, a longer one its own.
SHORT_STAGE, COLUMNS_AHEAD = 128, 32

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_ZERO = _INT64(0)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * TILE_ROWS)
_WIDE_PAIRS = ir.VectorType(_INT32, 2 * TILE_ROWS)
_SCORES = ir.VectorType(_INT32, TILE_ROWS)
_BOUNDS = ir.VectorType(ir.FloatType(), TILE_ROWS)
_WORDS, _HALF_SCORES = (ir.VectorType(ir.IntType(bits), TILE_ROWS // 2) for bits in (16, 32))
# The order in which x86 interleaves two vectors' words. Any other would need more instructions.
_UNPACKED = [16 * half + 4 * quad + i for half in (0, 1) for quad in (0, 2, 1, 3) for i in range(4)]


def aligned_zeros(*shape: int) -> Codes:
    """Start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(math.prod(shape) + CACHE_LINE, np.int16)
    return memory[-memory.ctypes.data % CACHE_LINE // 2 :][: math.prod(shape)].reshape(shape)


def _instruction(result: Any) -> Callable[[Callable[..., Any]], Callable[..., int]]:
    """Turn `emit(builder, *arguments)` into a function that kernels call with the arguments."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, numba.types.Array)
                else value
                for kind, value in zip(
                    signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True
                )
            ]
            return emit(builder, *values) or context.get_dummy_value()

        packed = numba.types.StarArgTuple.from_types
        return intrinsic(lambda _, *arguments: (result(packed(arguments)), generate))

    return define


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _load(builder: Any, array: Any, kind: Any, offset: Any = _ZERO) -> Any:
    return builder.load(builder.gep(array.data, [offset]), typ=kind, align=2)


def _shuffle(builder: Any, vector: Any, lanes: list[int], second: Any = None) -> Any:
    mask = ir.VectorType(_INT32, len(lanes))(lanes)
    return builder.shuffle_vector(vector, second or vector, mask)


def _repeated(builder: Any, value: Any, count: int = TILE_ROWS) -> Any:
    return _shuffle(builder, builder.bitcast(value, ir.VectorType(value.type, 1)), [0] * count)


def _prefetch(builder: Any, pointer: Any) -> None:
    reading, all_caches, data = _INT32(0), _INT32(3), _INT32(1)
    address = builder.bitcast(pointer, cgutils.voidptr_t)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, reading, all_caches, data)


def _pair_sums(builder: Any, wide: Any) -> Any:
    firsts, seconds = (list(range(start, wide.type.count, 2)) for start in (0, 1))
    return builder.add(_shuffle(builder, wide, firsts), _shuffle(builder, wide, seconds))


def _plus_products(builder: Any, total: Any, a: Any, b: Any) -> Any:
    wide = ir.VectorType(_INT32, a.type.count)
    products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.add(total, _pair_sums(builder, products))


def _store(builder: Any, array: Any, vector: Any, offset: Any = _ZERO) -> None:
    address = builder.bitcast(builder.gep(array.data, [offset]), vector.type.as_pointer())
    builder.store(vector, address, align=4)


def _plus_gaps(builder: Any, total: Any, a: Any, b: Any) -> Any:
    gaps = _call(builder, "llvm.abs.v128i16", _PAIRS, builder.sub(a, b), cgutils.false_bit)
    # A sum that saturates is too small, so it is still a lower bound.
    return _call(builder, "llvm.uadd.sat.v128i16", _PAIRS, total, gaps)


def _score(
    size: int, manhattan: bool, builder: Any, tile: Any, biases: Any, start: Any, stop: Any,
    codes: Any, queries: Any, members: Any, scores: Any, first: Any,
) -> None:  # fmt: skip
    """Score a tile's columns from `start` to `stop` for the first `size` of the members.

    Member `m` has `codes[queries[m]]`, and its scores start at `scores[m, first]`. Each gets the
    row's bias, plus the dot product or minus the Manhattan distance, on top of earlier columns'.
    """
    lanes = TILE_ROWS // size
    sums, pairs = ir.VectorType(_INT32, lanes), ir.VectorType(ir.IntType(16), 2 * lanes)
    chosen = [_load(builder, members, _INT64, _INT64(i)) for i in range(size)]
    width, stride = (builder.extract_value(array.shape, 1) for array in (codes, scores))
    code_starts = [builder.mul(_load(builder, queries, _INT64, one), width) for one in chosen]
    zeros, step = (pairs(None), _plus_gaps) if manhattan else (sums(None), _plus_products)
    totals = [cgutils.alloca_once(builder, zeros.type) for _ in chosen]
    is_short = builder.icmp_signed("<=", builder.sub(stop, start), _INT64(SHORT_STAGE))
    ahead = builder.select(is_short, tile.nitems, _INT64(COLUMNS_AHEAD * TILE_ROWS))
    if size == 1:  # The next tile may not get past its first stage, and one query reads it alone.
        ahead = builder.select(cgutils.is_null(builder, start), ahead, _ZERO)
    with cgutils.for_range_slice(builder, _ZERO, _INT64(TILE_ROWS), _INT64(lanes)) as (lane, _):
        for total in totals:
            builder.store(zeros, total)
        with cgutils.for_range_slice(builder, start, stop, _INT64(2)) as (column, _):
            at = builder.add(builder.mul(column, _INT64(TILE_ROWS)), builder.add(lane, lane))
            rows = _load(builder, tile, pairs, at)
            for line in range(0, pairs.count, CACHE_LINE // 2):
                later = builder.add(builder.add(at, ahead), _INT64(line))
                _prefetch(builder, builder.gep(tile.data, [later]))
            for code_start, total in zip(code_starts, totals, strict=True):
                pair = _load(builder, codes, _INT32, builder.add(code_start, column))
                query = builder.bitcast(_repeated(builder, pair, lanes), pairs)
                builder.store(step(builder, builder.load(total), rows, query), total)
        for member, total in zip(chosen, totals, strict=True):
            at = builder.add(builder.mul(member, stride), builder.add(first, lane))
            found = builder.load(total)
            if manhattan:
                found = builder.neg(_pair_sums(builder, builder.zext(found, _WIDE_PAIRS)))
            earlier = _load(builder, scores, sums, at)
            earlier = builder.select(cgutils.is_null(builder, start), sums(None), earlier)
            found = builder.add(found, builder.add(earlier, _load(builder, biases, sums, lane)))
            _store(builder, scores, found, at)


score_manhattan = _instruction(numba.void)(partial(_score, 1, True))
score_one = _instruction(numba.void)(partial(_score, 1, False))
score_group = _instruction(numba.void)(partial(_score, GROUP, False))


@_instruction(numba.void)
def add_columns(
    builder: Any, words: Any, offsets: Any, weights: Any, excess: Any, unit: Any, sums: Any
) -> None:
    """Add to 64 rows' sums their int8 codes in an even number of columns, times weight and unit.

    A column's words start at its offset. Each is `128 + an even row's code + 256 × the next row's`,
    and `excess` is what those 128s come to. Multiplying whole words spares unpacking their bytes.
    """
    half = TILE_ROWS // 2
    wholes, odds = (cgutils.alloca_once_value(builder, _HALF_SCORES(None)) for _ in range(2))
    with cgutils.for_range_slice(builder, _ZERO, offsets.nitems, _INT64(2)) as (at, _):
        starts = [_load(builder, offsets, _INT64, builder.add(at, _INT64(i))) for i in (0, 1)]
        for start in starts:
            _prefetch(builder, builder.gep(words.data, [builder.add(start, _INT64(half))]))
        one, other = (_load(builder, words, _WORDS, start) for start in starts)
        both = _shuffle(builder, one, [i + j for i in _UNPACKED for j in (0, half)], other)
        pair = builder.bitcast(
            _repeated(builder, _load(builder, weights, _INT32, at), half), both.type
        )
        for total, part in (wholes, both), (odds, builder.ashr(both, both.type([8] * TILE_ROWS))):
            builder.store(_plus_products(builder, builder.load(total), part, pair), total)
    # The words' sums may have wrapped around, which this difference undoes.
    odd, excess = builder.load(odds), _repeated(builder, builder.trunc(excess, _INT32), half)
    even = builder.sub(builder.load(wholes), builder.shl(odd, _HALF_SCORES([8] * half)))
    lanes = [_UNPACKED.index(row // 2) + half * (row % 2) for row in range(TILE_ROWS)]
    products = builder.sitofp(_shuffle(builder, builder.sub(even, excess), lanes, odd), _BOUNDS)
    added = builder.fmul(products, _repeated(builder, unit))
    _store(builder, sums, builder.fadd(_load(builder, sums, _BOUNDS), added))


@_instruction(numba.int64)
def within(builder: Any, bounds: Any, limit: Any) -> Any:
    """Return a mask with a bit set for each of 64 float32 bounds that is at most the limit."""
    limits = _repeated(builder, builder.fptrunc(limit, ir.FloatType()))
    return builder.bitcast(
        builder.fcmp_ordered("<=", _load(builder, bounds, _BOUNDS), limits), _INT64
    )


@_instruction(numba.int64)
def above(builder: Any, scores: Any, threshold: Any) -> Any:
    """Return a mask with a bit set for each row of a tile that scores above the threshold."""
    thresholds = _repeated(builder, builder.trunc(threshold, _INT32))
    passed = builder.icmp_signed(">", _load(builder, scores, _SCORES), thresholds)
    return builder.bitcast(passed, _INT64)


@_instruction(numba.int64)
def count_above(builder: Any, scores: Any, threshold: Any) -> Any:
    """Count the scores above the threshold, which must be padded to whole tiles."""
    half = TILE_ROWS // 2
    thresholds = _repeated(builder, builder.trunc(threshold, _INT32), half)
    counts = cgutils.alloca_once_value(builder, _HALF_SCORES(None))
    with cgutils.for_range_slice(builder, _ZERO, scores.nitems, _INT64(half)) as (at, _):
        passed = builder.icmp_signed(">", _load(builder, scores, _HALF_SCORES, at), thresholds)
        builder.store(builder.sub(builder.load(counts), builder.sext(passed, _HALF_SCORES)), counts)
    total = _call(builder, f"llvm.vector.reduce.add.v{half}i32", _INT32, builder.load(counts))
    return builder.zext(total, _INT64)


@_instruction(numba.int64)
def count_before(
    builder: Any, distances: Any, rows: Any, count: Any, distance: Any, row: Any
) -> Any:
    """Count those of a shortlist's first `count` entries that come before this one."""
    own, own_row = (_repeated(builder, value, SHORTLIST_ROWS) for value in (distance, row))
    others = _load(builder, distances, own.type)
    is_earlier = builder.icmp_signed("<", _load(builder, rows, own_row.type), own_row)
    wins_tie = builder.and_(builder.fcmp_ordered("==", others, own), is_earlier)
    is_before = builder.or_(builder.fcmp_ordered("<", others, own), wins_tie)
    bits = builder.zext(builder.bitcast(is_before, ir.IntType(SHORTLIST_ROWS)), _INT64)
    return builder.ctpop(builder.and_(bits, builder.sub(builder.shl(_INT64(1), count), _INT64(1))))


@_instruction(numba.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, cgutils.true_bit)


@_instruction(numba.void)
def prefetch(builder: Any, row: Any) -> None:
    """Start loading a row's first lines, so that several waits for memory overlap."""
    size, first = (
        builder.mul(row.nitems, row.itemsize),
        builder.bitcast(row.data, cgutils.voidptr_t),
    )
    stop = _call(builder, "llvm.umin.i64", _INT64, size, _INT64(PREFETCHED))
    with cgutils.for_range_slice(builder, _ZERO, stop, _INT64(CACHE_LINE)) as (at, _):
        _prefetch(builder, builder.gep(first, [at]))
    # A row that starts within a line may end in a further one.
    _prefetch(builder, builder.gep(first, [builder.sub(stop, _INT64(1))]))
