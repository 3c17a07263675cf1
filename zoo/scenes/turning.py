"""How each upright photo lies on the camera that was posed.

COLMAP poses the stored pixels and ignores EXIF, other tools pose the upright picture, and an editor may turn the pixels
afterwards and drop the tag. So each turn that has the right shape is tried, against the photo's neighbours.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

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


class Turning:
    """The turns that each view's photo may have, the likeliest first, and the evidence for them.

    Everything is by the view's name. `upright` says that the poses are known to be of the upright photos.
    """

    def __init__(
        self, views: Mapping[str, View], photos: Mapping[str, ScaledPhoto], paths: Mapping[str, Path], upright: bool
    ) -> None:
        self.views, self.photos, self.paths = views, photos, paths
        self.options: dict[str, list[View]] = {}
        self.compared: Counter[str] = Counter()  # places in a photo
        self.agreeing: dict[str, np.ndarray] = {}  # how many of them agree, for each turn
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
            self._tally(names[a], shares, len(indices))
            self._tally(names[b], shares.T, len(indices))

    def weigh_points(self, poses: Poses, witnesses: Sequence[str]) -> None:
        """By how each photo not yet weighed correlates with nearby `witnesses`, where the points fall."""
        names = [name for name in self.views if name not in self.agreeing and len(self.options[name]) > 1]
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
                self._tally(name, _unit_rows(ours[:, shared]) @ _unit_rows(theirs[:, shared]).T, int(shared.sum()))

    def choose(self, names: Sequence[str]) -> list[View]:
        """A photo that shows too little to tell is turned as its like are together, or else as its EXIF says."""
        alike = defaultdict(list)
        for name, options in self.options.items():
            alike[tuple(option.orientation for option in options)].append(name)
        usual = {kind: self._clear_choice(members) for kind, members in alike.items()}
        chosen = []
        for name in names:
            kind = tuple(option.orientation for option in self.options[name])
            choice = own if (own := self._clear_choice([name])) is not None else usual[kind]
            if choice is None and kind[0] not in (1, self.photos[name].orientation):
                raise self._misfit(name, "it shows too little to tell which way it was turned, so turn it back")
            chosen.append(self.options[name][choice or 0])
        return chosen

    def _clear_choice(self, names: Sequence[str]) -> int | None:
        """The index of the turn that these photos agree on by a margin, if there is one."""
        weighed = [name for name in names if name in self.agreeing]
        if not weighed or len(self.options[weighed[0]]) < 2:
            return None
        places = sum(self.compared[name] for name in weighed) + 1
        shares = np.sum([self.agreeing[name] for name in weighed], 0) / places
        second, best = np.arctanh(np.sort(shares)[-2:].clip(max=0.97))
        return int(shares.argmax()) if best - second > MARGIN + STANDARD_ERRORS / places**0.5 else None

    def _sampled(self, name: str, detail: np.ndarray, points: np.ndarray) -> np.ndarray:
        """[turns,points], and NaN for those that are out of the picture."""
        stored = self.views[name].project(points)
        places = np.stack([TURNS[option.orientation] @ stored.T for option in self.options[name]], 1)
        pixels = (np.nan_to_num(places[::-1], nan=9) + 1) / 2 * np.reshape(detail.shape, (2, 1, 1)) - 0.5
        return map_coordinates(detail, pixels, order=1, cval=np.nan)

    def _tally(self, name: str, agreements: np.ndarray, places: int) -> None:
        """`agreements` are with one neighbour, for every turn of either. The neighbour's best turn counts."""
        self.agreeing[name] = self.agreeing.get(name, 0) + places * agreements.max(1).clip(min=0)
        self.compared[name] += places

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
