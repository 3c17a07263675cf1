"""Blending splats from front to back, and the gradient of that, with gsplat's conventions.

The picture is cut into bands one tile tall. Each band takes its splats in order of depth, and visits only
the tiles and rows that a splat's ellipse reaches. Bands share nothing, so no result depends on the threads.
A picture is CHANNELS planes: red, green, blue, and the weighted sums of depth and of 1.
"""

from math import ceil, floor, log, sqrt
from typing import Any

import numpy as np
from numba import prange

from .compiling import inlined, kernel, parallel
from .lanes import WIDTH, Lanes, choose, counting, filled, load, prefetch, store, total
from .projection import DEPTH, FAINTEST, FIELDS, OPACITY, RED

TILE = WIDTH
CHANNELS = 5
STRONGEST = 0.999
OPAQUE = 1e-4
# A band's state is [tile, row, slot, column]: a slot a channel, then the light left, then what lies behind.
LIGHT, BEHIND, SLOTS = CHANNELS * TILE, (CHANNELS + 1) * TILE, CHANNELS + 2
CUTOFF = log(FAINTEST)
# Three fields follow a sorted splat's own: its log opacity, half height, and where it is widest.
LOG_OPACITY, HALF_HEIGHT, WIDEST_AT, SORTED_FIELDS = FIELDS, FIELDS + 1, FIELDS + 2, FIELDS + 3
# exp(x / 4) on [CUTOFF, 0], highest power first.
_FIT = np.polynomial.Chebyshev.interpolate(lambda x: np.exp(x / 4), 5, [CUTOFF, 0])
SERIES = tuple(_FIT.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist())


@inlined
def _alpha(power: Lanes) -> Lanes:
    """exp(power), or 0 where that is under FAINTEST."""
    square = power * power
    high, middle, low = SERIES[0] * power + SERIES[1], SERIES[2] * power + SERIES[3], SERIES[4] * power + SERIES[5]
    root = (high * square + middle) * square + low
    root *= root
    return choose(power, CUTOFF, root * root, 0)


@inlined
def _span(centre: float, low: float, high: float, size: int) -> tuple[int, int]:
    """The pixels whose centres lie from `low` to `high` past `centre`, as a start and a stop."""
    return ceil(min(max(centre + low - 0.5, 0), size)), floor(min(max(centre + high + 0.5, 0), size))


@inlined
def _next_row(table: Any, rows: Any, index: int) -> int:
    """`rows[index]`, while a later row of the table is fetched, since they are scattered through memory."""
    later = rows[min(index + 8, len(rows) - 1)] * table.shape[1]
    prefetch(table, later)
    prefetch(table, later + table.shape[1] - 1)
    return rows[index]


@kernel
def bin_splats(splats: Any, order: Any, height: int) -> tuple[Any, Any, Any]:
    """The splats in `order`; the indices of those in each band, end to end; and where each band's begin."""
    ordered, bands = np.empty((len(order), SORTED_FIELDS), np.float32), np.empty((len(order), 2), np.int32)
    starts = np.zeros(-(-height // TILE) + 2, np.int64)
    for n in range(len(order)):
        source = _next_row(splats, order, n)
        for field in range(FIELDS):
            ordered[n, field] = splats[source, field]
        a, b, c = np.float64(ordered[n, 2]), np.float64(ordered[n, 3]), np.float64(ordered[n, 4])
        log_opacity = log(ordered[n, OPACITY])
        spread = 2 * max(log_opacity - CUTOFF, 0) / max(a * c - b * b, 1e-30)
        ordered[n, LOG_OPACITY], ordered[n, HALF_HEIGHT] = log_opacity, sqrt(spread * a)
        ordered[n, WIDEST_AT] = -b * sqrt(spread / c)
        top, bottom = _span(ordered[n, 1], -ordered[n, HALF_HEIGHT], ordered[n, HALF_HEIGHT], height)
        bands[n, 0], bands[n, 1] = top // TILE, -(-bottom // TILE) if bottom > top else 0
        for band in range(bands[n, 0], bands[n, 1]):
            starts[band + 2] += 1
    for band in range(2, len(starts)):
        starts[band] += starts[band - 1]
    members = np.empty(starts[-1], np.int32)
    for n in range(len(order)):
        for band in range(bands[n, 0], bands[n, 1]):
            members[starts[band + 1]] = n
            starts[band + 1] += 1
    return ordered, members, starts[:-1]


@inlined
def _reach(splats: Any, n: int, top: int, rows: int, width: int) -> tuple[int, int, int, int]:
    """The rows of a band, and the tiles, that splat `n` reaches: each as a start and a stop."""
    x, y, a, b, c = (
        splats[n, 0],
        splats[n, 1] - top,
        np.float64(splats[n, 2]),
        np.float64(splats[n, 3]),
        np.float64(splats[n, 4]),
    )
    first, last = _span(y, -splats[n, HALF_HEIGHT], splats[n, HALF_HEIGHT], rows)
    above, below, widest = first + 0.5 - y, last - 0.5 - y, splats[n, WIDEST_AT]
    left, right = min(max(-widest, above), below), min(max(widest, above), below)
    room, determinant = 2 * a * (splats[n, LOG_OPACITY] - CUTOFF), a * c - b * b
    left = -b * left - sqrt(max(room - determinant * left * left, 0))
    right = -b * right + sqrt(max(room - determinant * right * right, 0))
    start, stop = _span(x, left / a, right / a, width)
    return first, last, start // TILE, (stop + TILE - 1) // TILE


@inlined
def _slot(column: int, row: int, offset: int) -> int:
    return (column // TILE * TILE + row) * SLOTS * TILE + offset + column % TILE


@kernel
def _composite(splats: Any, members: Any, top: int, picture: Any) -> None:
    rows, width = min(picture.shape[1] - top, TILE), picture.shape[2]
    tiles = -(-width // TILE)
    state, covered = np.zeros(tiles * TILE * SLOTS * TILE, np.float32), np.zeros(tiles, np.bool_)
    for at in range(0, len(state), SLOTS * TILE):
        store(state, at + LIGHT, filled(1))
    for member in range(len(members)):
        n = _next_row(splats, members, member)
        first, last, start, stop = _reach(splats, n, top, rows, width)
        a, b, c = filled(splats[n, 2]) * -0.5, filled(splats[n, 3]) * -1, filled(splats[n, 4]) * -0.5
        red, green, blue, depth = splats[n, RED], splats[n, RED + 1], splats[n, RED + 2], splats[n, DEPTH]
        left_dx, top_dy = counting() + (0.5 - splats[n, 0]), filled(top + first + 0.5 - splats[n, 1])
        log_opacity = splats[n, LOG_OPACITY]
        for tile in range(start, stop):
            if covered[tile]:
                continue
            dx, dy = left_dx + np.float32(tile * TILE), top_dy
            constant, linear, lit = a * dx * dx + log_opacity, b * dx, filled(0)
            for row in range(first, last):
                at = (tile * TILE + row) * SLOTS * TILE
                alpha, light = _alpha((c * dy + linear) * dy + constant), load(state, at + LIGHT)
                weight = choose(alpha, STRONGEST, STRONGEST, alpha) * light
                left = light - weight
                weight, left = choose(left, OPAQUE, weight, 0), choose(left, OPAQUE, left, 0)
                store(state, at + LIGHT, left)
                store(state, at, load(state, at) + weight * red)
                store(state, at + TILE, load(state, at + TILE) + weight * green)
                store(state, at + 2 * TILE, load(state, at + 2 * TILE) + weight * blue)
                store(state, at + 3 * TILE, load(state, at + 3 * TILE) + weight * depth)
                store(state, at + 4 * TILE, load(state, at + 4 * TILE) + weight)
                lit += left
                dy += 1
            covered[tile] = last - first == rows and total(lit) == 0
    for channel in range(CHANNELS):
        for row in range(rows):
            for column in range(width):
                picture[channel, top + row, column] = state[_slot(column, row, channel * TILE)]


@kernel
def _composite_backward(splats: Any, members: Any, top: int, picture: Any, g_picture: Any, out: Any) -> None:
    """Front to back again: what lies behind a splat is the whole picture less what came before."""
    rows, width = min(picture.shape[1] - top, TILE), picture.shape[2]
    tiles = -(-width // TILE)
    state, covered = np.zeros(tiles * TILE * SLOTS * TILE, np.float32), np.zeros(tiles, np.bool_)
    for row in range(rows):
        for column in range(width):
            at, behind = _slot(column, row, 0), np.float32(0)
            for channel in range(CHANNELS):
                state[at + channel * TILE] = g_picture[channel, top + row, column]
                behind += g_picture[channel, top + row, column] * picture[channel, top + row, column]
            state[at + LIGHT], state[at + BEHIND] = 1, behind
    for member in range(len(members)):
        n = _next_row(splats, members, member)
        first, last, start, stop = _reach(splats, n, top, rows, width)
        a, b, c = filled(splats[n, 2]) * -0.5, filled(splats[n, 3]) * -1, filled(splats[n, 4]) * -0.5
        red, green, blue, depth = splats[n, RED], splats[n, RED + 1], splats[n, RED + 2], splats[n, DEPTH]
        # The moments of the exponent's gradient about the centre give those of centre, conic and opacity.
        m = mx = my = mxx = mxy = myy = g_red = g_green = g_blue = g_depth = filled(0)
        left_dx, top_dy = counting() + (0.5 - splats[n, 0]), filled(top + first + 0.5 - splats[n, 1])
        log_opacity = splats[n, LOG_OPACITY]
        for tile in range(start, stop):
            if covered[tile]:
                continue
            dx, dy = left_dx + np.float32(tile * TILE), top_dy
            constant, linear = a * dx * dx + log_opacity, b * dx
            lit = column_m = column_my = filled(0)
            for row in range(first, last):
                at = (tile * TILE + row) * SLOTS * TILE
                raw, light = _alpha((c * dy + linear) * dy + constant), load(state, at + LIGHT)
                alpha = choose(raw, STRONGEST, STRONGEST, raw)
                left = light - alpha * light
                alpha, left = choose(left, OPAQUE, alpha, 0), choose(left, OPAQUE, left, 0)
                weight = alpha * light
                v_red, v_green, v_blue = load(state, at), load(state, at + TILE), load(state, at + 2 * TILE)
                v_depth = load(state, at + 3 * TILE)
                own = load(state, at + 4 * TILE) + v_red * red + v_green * green + v_blue * blue + v_depth * depth
                behind = load(state, at + BEHIND) - weight * own
                store(state, at + LIGHT, left)
                store(state, at + BEHIND, behind)
                g_power = choose(raw, STRONGEST, 0, weight * own - behind * alpha / (1 - alpha))
                g_red, g_green, g_blue = g_red + weight * v_red, g_green + weight * v_green, g_blue + weight * v_blue
                g_depth += weight * v_depth
                column_m, column_my, myy = column_m + g_power, column_my + g_power * dy, myy + g_power * dy * dy
                lit += left
                dy += 1
            m, mx, mxx = m + column_m, mx + column_m * dx, mxx + column_m * dx * dx
            my, mxy = my + column_my, mxy + column_my * dx
            covered[tile] = last - first == rows and total(lit) == 0
        out[member, 0], out[member, 1] = -total(2 * a * mx + b * my), -total(b * mx + 2 * c * my)
        out[member, 2], out[member, 3], out[member, 4] = -total(mxx) / 2, -total(mxy), -total(myy) / 2
        out[member, OPACITY], out[member, DEPTH] = total(m) / splats[n, OPACITY], total(g_depth)
        out[member, RED], out[member, RED + 1], out[member, RED + 2] = total(g_red), total(g_green), total(g_blue)


@parallel
def composite(splats: Any, members: Any, starts: Any, picture: Any, workers: int) -> None:
    """Fill `picture` [CHANNELS,H,W] from what `bin_splats` gave."""
    for worker in prange(workers):
        for band in range(worker, len(starts) - 1, workers):
            _composite(splats, members[starts[band] : starts[band + 1]], band * TILE, picture)


@parallel
def composite_backward(splats: Any, members: Any, starts: Any, picture: Any, g: Any, out: Any, workers: int) -> None:
    """Fill `out` [len(members),FIELDS] with each band's share of its splats' gradients."""
    for worker in prange(workers):
        for band in range(worker, len(starts) - 1, workers):
            start, stop = starts[band], starts[band + 1]
            _composite_backward(splats, members[start:stop], band * TILE, picture, g, out[start:stop])


@kernel
def gather_shares(shares: Any, owners: Any, out: Any) -> None:
    for member in range(len(owners)):
        n = _next_row(out, owners, member)
        for field in range(FIELDS):
            out[n, field] += shares[member, field]
