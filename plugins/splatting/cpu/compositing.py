"""Blending splats from front to back, and the gradient of that, with gsplat's conventions.

Each band takes its splats in order of depth, and visits only the blocks of pixels that a splat's ellipse
reaches. Bands share nothing, so no result depends on the threads.
A picture is CHANNELS planes: red, green, blue, and the weighted sums of depth and of 1.
"""

from typing import Any

import numpy as np
from numba import prange

from .binning import AHEAD, BAND, CUTOFF, LOG_OPACITY, reach
from .compiling import inlined, kernel, parallel
from .lanes import WIDTH, Lanes, choose, counting, filled, load, prefetch, store, total, totals
from .projection import DEPTH, OPACITY, RED

CHANNELS = 5
STRONGEST = 0.999
OPAQUE = 1e-4
# A block, which fills the lanes, is two rows of a tile; a tile is as tall as its band.
TILE, BLOCKS = WIDTH // 2, BAND // 2
# A band's state is [tile, block, slot, lane]: a slot a channel, then the transmittance, then what lies behind.
TRANSMITTANCE, BEHIND, BLOCK_SIZE = CHANNELS * WIDTH, (CHANNELS + 1) * WIDTH, (CHANNELS + 2) * WIDTH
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
def _new_state(width: int) -> tuple[Any, Any]:
    """A band's state, with all of its light left, and which of its tiles have none."""
    tiles = -(-width // TILE)
    spare = np.zeros(tiles * BLOCKS * BLOCK_SIZE + WIDTH, np.float32)
    state = spare[WIDTH - spare.ctypes.data // 4 % WIDTH :]  # so that no slot straddles two cache lines
    for block in range(tiles * BLOCKS):
        store(state, block * BLOCK_SIZE + TRANSMITTANCE, filled(1))
    return state, np.zeros(tiles, np.bool_)


@inlined
def _pixel(column: int, row: int) -> int:
    """Its place in the first slot of its block."""
    return (column // TILE * BLOCKS + row // 2) * BLOCK_SIZE + row % 2 * TILE + column % TILE


@inlined
def _set_up(splats: Any, members: Any, member: int, top: int, rows: int, width: int) -> Any:
    """A member's blocks and tiles; the terms of its exponent; the lanes' offsets from it; and its channels."""
    n = members[member, 0]
    prefetch(splats, members[min(member + AHEAD, len(members) - 1), 0] * WIDTH)
    first, last, start, stop = reach(splats, n, top, rows, width)
    ranges = first // 2, (last + 1) // 2, start // TILE, (stop + TILE - 1) // TILE
    terms = filled(splats[n, 2]) * -0.5, filled(splats[n, 3]) * -1, filled(splats[n, 4]) * -0.5
    lane_y = choose(counting(), TILE - 0.5, 1, 0)
    offsets = counting() - lane_y * TILE + (0.5 - splats[n, 0]), lane_y + (top + first // 2 * 2 + 0.5 - splats[n, 1])
    channels = splats[n, RED], splats[n, RED + 1], splats[n, RED + 2], splats[n, DEPTH]
    return ranges, terms, splats[n, LOG_OPACITY], offsets, channels


@kernel
def _composite(splats: Any, members: Any, top: int, picture: Any) -> None:
    rows, width = min(picture.shape[1] - top, BAND), picture.shape[2]
    state, opaque = _new_state(width)
    for member in range(len(members)):
        ranges, (a, b, c), log_opacity, (left_dx, top_dy), channels = _set_up(splats, members, member, top, rows, width)
        (first, last, start, stop), (red, green, blue, depth) = ranges, channels
        for tile in range(start, stop):
            if opaque[tile]:
                continue
            dx, dy = left_dx + np.float32(tile * TILE), top_dy
            constant, linear, lit = a * dx * dx + log_opacity, b * dx, filled(0)
            for block in range(first, last):
                at = (tile * BLOCKS + block) * BLOCK_SIZE
                alpha, transmittance = _alpha((c * dy + linear) * dy + constant), load(state, at + TRANSMITTANCE)
                weight = choose(alpha, STRONGEST, STRONGEST, alpha) * transmittance
                left = transmittance - weight
                weight, left = choose(left, OPAQUE, weight, 0), choose(left, OPAQUE, left, 0)
                store(state, at + TRANSMITTANCE, left)
                store(state, at, load(state, at) + weight * red)
                store(state, at + WIDTH, load(state, at + WIDTH) + weight * green)
                store(state, at + 2 * WIDTH, load(state, at + 2 * WIDTH) + weight * blue)
                store(state, at + 3 * WIDTH, load(state, at + 3 * WIDTH) + weight * depth)
                store(state, at + 4 * WIDTH, load(state, at + 4 * WIDTH) + weight)
                lit += left
                dy += 2
            if last - first == BLOCKS:
                opaque[tile] = total(lit) == 0
    for row in range(rows):
        for column in range(width):
            at = _pixel(column, row)
            for channel in range(CHANNELS):
                picture[channel, top + row, column] = state[np.uint64(at + channel * WIDTH)]


@kernel
def _composite_backward(splats: Any, members: Any, top: int, picture: Any, g_picture: Any, shares: Any) -> None:
    """Front to back again: what lies behind a splat is the whole picture less what came before."""
    rows, width = min(picture.shape[1] - top, BAND), picture.shape[2]
    state, opaque = _new_state(width)
    for row in range(rows):
        for column in range(width):
            at, y, whole = _pixel(column, row), np.uint64(top + row), np.float32(0)
            for channel in range(CHANNELS):
                state[np.uint64(at + channel * WIDTH)] = g_picture[channel, y, column]
                whole += g_picture[channel, y, column] * picture[channel, y, column]
            state[np.uint64(at + BEHIND)] = whole
    for member in range(len(members)):
        ranges, (a, b, c), log_opacity, (left_dx, top_dy), channels = _set_up(splats, members, member, top, rows, width)
        (first, last, start, stop), (red, green, blue, depth) = ranges, channels
        # The moments of the exponent's gradient about the centre give those of centre, conic and opacity.
        m = mx = my = mxx = mxy = myy = g_red = g_green = g_blue = g_depth = filled(0)
        for tile in range(start, stop):
            if opaque[tile]:
                continue
            dx, dy = left_dx + np.float32(tile * TILE), top_dy
            constant, linear = a * dx * dx + log_opacity, b * dx
            lit = tile_m = tile_my = filled(0)
            for block in range(first, last):
                at = (tile * BLOCKS + block) * BLOCK_SIZE
                raw, transmittance = _alpha((c * dy + linear) * dy + constant), load(state, at + TRANSMITTANCE)
                alpha = choose(raw, STRONGEST, STRONGEST, raw)
                left = transmittance - alpha * transmittance
                alpha, left = choose(left, OPAQUE, alpha, 0), choose(left, OPAQUE, left, 0)
                weight = alpha * transmittance
                v_red, v_green, v_blue = load(state, at), load(state, at + WIDTH), load(state, at + 2 * WIDTH)
                v_depth = load(state, at + 3 * WIDTH)
                own = load(state, at + 4 * WIDTH) + v_red * red + v_green * green + v_blue * blue + v_depth * depth
                behind = load(state, at + BEHIND) - weight * own
                store(state, at + TRANSMITTANCE, left)
                store(state, at + BEHIND, behind)
                g_power = choose(raw, STRONGEST, 0, weight * own - behind * alpha / (1 - alpha))
                g_red, g_green, g_blue = g_red + weight * v_red, g_green + weight * v_green, g_blue + weight * v_blue
                g_depth += weight * v_depth
                tile_m, tile_my, myy = tile_m + g_power, tile_my + g_power * dy, myy + g_power * dy * dy
                lit += left
                dy += 2
            m, mx, mxx = m + tile_m, mx + tile_m * dx, mxx + tile_m * dx * dx
            my, mxy = my + tile_my, mxy + tile_my * dx
            if last - first == BLOCKS:
                opaque[tile] = total(lit) == 0
        g_x, g_y = -2 * a * mx - b * my, -2 * c * my - b * mx
        g_opacity = m * (1 / splats[members[member, 0], OPACITY])
        fields = g_x, g_y, mxx * -0.5, mxy * -1, myy * -0.5, g_opacity, g_red, g_green, g_blue, g_depth
        store(shares, members[member, 1] * WIDTH, totals(fields))


@parallel
def composite(splats: Any, members: Any, starts: Any, picture: Any, workers: int) -> None:
    """Fill `picture` [CHANNELS,H,W] from what `bin_splats` gave."""
    for worker in prange(workers):
        for band in range(worker, len(starts) - 1, workers):
            _composite(splats, members[starts[band] : starts[band + 1]], band * BAND, picture)


@parallel
def composite_backward(splats: Any, members: Any, starts: Any, picture: Any, g: Any, shares: Any, workers: int) -> None:
    """Fill `shares` [len(members),WIDTH] with each band's share of its splats' gradients."""
    for worker in prange(workers):
        for band in range(worker, len(starts) - 1, workers):
            _composite_backward(splats, members[starts[band] : starts[band + 1]], band * BAND, picture, g, shares)
