"""How each upright photo lies on the camera that was posed.

COLMAP poses the stored pixels and ignores EXIF, other tools pose the upright picture, and an editor may turn the pixels
afterwards and drop the tag. So each turn that has the right shape is tried, against the photo's neighbours.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.interfaces.view import TURNS, View
from zoo.scenes.photos import ScaledPhoto, fitted, same_shape, size_of
from zoo.scenes.poses import Poses
from zoo.scenes.posing import Matches, view_distances
from zoo.scenes.triangulating import rays_meet

# By how much a turn's agreement must pass the next best, in Fisher's z: a margin, and so many standard errors.
MARGIN, STANDARD_ERRORS = 0.1, 4
NEIGHBOURS = (0, 2, 4, 6, 9, 16)  # by nearness; a very near view agrees with a photo however both are turned
COMPARED_POINTS = 500
COMPARED_PIXELS = 200 * 150


class Comparison(NamedTuple):
    neighbour: str
    agreements: np.ndarray  # up to 1, for each turn of the photo and each of the neighbour
    places: int


class Turning:
    """The turns that each view's photo may have, the likeliest first, and the evidence for them.

    Everything is by the view's name. `upright` says that the poses are known to be of the upright photos.
    """

    def __init__(
        self, views: Mapping[str, View], photos: Mapping[str, ScaledPhoto], paths: Mapping[str, Path], upright: bool
    ) -> None:
        self.views, self.photos, self.paths = views, photos, paths
        self.options: dict[str, list[View]] = {}
        self.comparisons: dict[str, list[Comparison]] = {name: [] for name in views}
        for name, view in views.items():
            orientations = [1] if upright else dict.fromkeys((photos[name].orientation, 1, 3, 6, 8))
            turned = (replace(view, orientation=orientation) for orientation in orientations)
            self.options[name] = [option for option in turned if same_shape(option.size, photos[name].size)]
            if not self.options[name]:
                raise self._misfit(name, "give photos that are not cropped")

    def weigh_matches(self, names: Sequence[str], matches: Matches) -> None:
        """By the share of each photo's matches whose rays meet."""
        keypoints = zip(names, matches.keypoints, strict=True)
        rays = [[option.rays(places) for option in self.options[name]] for name, places in keypoints]
        for (a, b), indices in matches.pairs.items():
            meet = partial(rays_meet, self.views[names[a]], self.views[names[b]])
            shares = np.mean([[meet(p[indices[:, 0]], q[indices[:, 1]]) for q in rays[b]] for p in rays[a]], 2)
            self.comparisons[names[a]].append(Comparison(names[b], shares, len(indices)))
            self.comparisons[names[b]].append(Comparison(names[a], shares.T, len(indices)))

    def weigh_points(self, poses: Poses, witnesses: Sequence[str]) -> None:
        """By how each photo not yet weighed correlates with nearby `witnesses`, where the points fall."""
        names = [name for name in self.views if not self.comparisons[name] and len(self.options[name]) > 1]
        if not (names and len(poses.points)):
            return
        details = {name: _detail(self.photos[name]) for name in {*names, *witnesses}}
        distances = view_distances(*([self.views[name] for name in group] for group in (names, witnesses)))
        for name, row in zip(names, distances, strict=True):
            nearest = [witnesses[number] for number in row.argsort()[: NEIGHBOURS[-1] + 2] if witnesses[number] != name]
            for witness in (nearest[rank] for rank in NEIGHBOURS if rank < len(nearest)):
                seen = poses.seen[witness] if len(poses.seen[witness]) else np.arange(len(poses.points))
                points = poses.points[seen[:: len(seen) // COMPARED_POINTS + 1]]
                ours, theirs = (self._sampled(view, details[view], points) for view in (name, witness))
                shared = np.isfinite(ours).all(0) & np.isfinite(theirs).all(0)
                correlations = _unit_rows(ours[:, shared]) @ _unit_rows(theirs[:, shared]).T
                self.comparisons[name].append(Comparison(witness, correlations, int(shared.sum())))

    def choose(self, names: Sequence[str]) -> list[View]:
        """A photo that shows too little to tell is turned as its like are together, or else as its EXIF says."""
        kinds = {name: tuple(option.orientation for option in options) for name, options in self.options.items()}
        usual = {
            kind: self._clear_choice([name for name in kinds if kinds[name] == kind], {})
            for kind in set(kinds.values())
        }
        known: dict[str, int] = {}
        for _ in range(2):  # those that are plain help their neighbours
            known |= {name: turn for name in kinds if (turn := self._clear_choice([name], known)) is not None}
        chosen = []
        for name in names:
            choice = known.get(name, usual[kinds[name]])
            if choice is None and kinds[name][0] not in (1, self.photos[name].orientation):
                raise self._misfit(name, "it shows too little to tell which way it was turned, so turn it back")
            chosen.append(self.options[name][choice or 0])
        return chosen

    def _clear_choice(self, names: Sequence[str], known: Mapping[str, int]) -> int | None:
        """The index of the turn that these photos agree on by a margin. An unknown neighbour counts at its best."""
        comparisons = [comparison for name in names for comparison in self.comparisons[name]]
        places = [comparison.places for comparison in comparisons]
        if not sum(places) or len(self.options[names[0]]) < 2:
            return None
        rows = [table[:, known[other]] if other in known else table.max(1) for other, table, _ in comparisons]
        agreement = np.average(rows, 0, places)
        second, best = np.arctanh(np.sort(agreement)[-2:].clip(0, 0.97))
        return int(agreement.argmax()) if best - second > MARGIN + STANDARD_ERRORS / sum(places) ** 0.5 else None

    def _sampled(self, name: str, detail: np.ndarray, points: np.ndarray) -> np.ndarray:
        """[turns,points], and NaN for those that are out of the picture."""
        stored = self.views[name].project(points)
        places = np.stack([TURNS[option.orientation] @ stored.T for option in self.options[name]], 1)
        pixels = (np.nan_to_num(places[::-1], nan=9) + 1) / 2 * np.reshape(detail.shape, (2, 1, 1)) - 0.5
        return map_coordinates(detail, pixels, order=1, cval=np.nan)

    def _misfit(self, name: str, mend: str) -> ZooError:
        sizes = [f"{width}x{height}" for width, height in (self.photos[name].size, self.views[name].size)]
        return ZooError(f"{self.paths[name]} is {sizes[0]} but its camera is {sizes[1]}; {mend}")


def _unit_rows(values: np.ndarray) -> np.ndarray:
    return values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-9)


def _detail(photo: ScaledPhoto) -> np.ndarray:
    """Local contrast, which neither exposure nor noise changes much."""
    size = fitted(size_of(photo.pixels), COMPARED_PIXELS)
    grey = F.adaptive_avg_pool2d(photo.pixels.float(), size[::-1]).mean(0).sqrt().numpy()
    return gaussian_filter(grey, 0.7) - gaussian_filter(grey, 2.5)
