"""Finding a scene's photos, references, poses and held-out views in its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from zoo.data.pairing import INPUT_NAMES, TARGET_NAMES, match, subfolders
from zoo.errors import ZooError
from zoo.media.listing import walk
from zoo.media.picture import PICTURE_SUFFIXES
from zoo.media.reading import read_picture
from zoo.naming import assign, in_number_order
from zoo.scenes.colmap import is_colmap, read_colmap
from zoo.scenes.poses import Poses, check_count
from zoo.scenes.transforms import SizeOf, frame_names, read_transforms

COLMAP_FOLDERS = ("sparse/0", "colmap_sparse/0", "colmap/sparse/0", "sparse", "colmap_sparse", "colmap_text", ".")
TEST_FILE = "transforms_test.json"


@dataclass(frozen=True)
class Capture:
    """Photos and references by their photo's name. `poses` is None when they must be estimated."""

    photos: dict[str, Path]
    references: dict[str, Path]
    poses: Poses | None
    held_out: list[str]


def find_capture(scene: Path, images: Path | None, references: Path | None, poses: Path | None, out: Path) -> Capture:
    if not scene.is_dir():
        raise ZooError(f"{scene} is not a folder")
    images, references, poses = (each and _inside(scene, each) for each in (images, references, poses))
    folder = images or _photo_folder(scene, references)
    if references and references.resolve() == folder.resolve():
        raise ZooError(f"{folder} cannot be both the photos and their references; for bright photos, --no-enhance")
    if out.resolve() == folder.resolve():
        raise ZooError(f"{folder} holds the photos; choose another --out")
    paths = list(walk(folder, PICTURE_SUFFIXES, skip=[each for each in (references, out, *_runs(folder)) if each]))
    if not paths:
        raise ZooError(f"{folder} holds no pictures; name their folder with --images")
    check_count(len(paths))
    photos = {
        path.relative_to(folder).as_posix(): path for path in sorted(paths, key=lambda path: in_number_order(str(path)))
    }
    partners = dict(match(folder, references).pairs) if references else {}

    def size_of(name: str) -> tuple[int, int]:
        photo = photos[assign([name], photos).get(name) or next(iter(photos))]
        return read_picture(photo).pixels.shape[1::-1]

    beside_poses = poses.parent if poses and poses.is_file() else poses or scene
    test_file = next((each for each in (scene / TEST_FILE, beside_poses / TEST_FILE) if each.is_file()), None)
    held_out = frame_names(test_file) if test_file else []
    found = find_poses(poses or scene, size_of, held_out)
    if poses and not found:
        raise ZooError(f"{poses} holds neither a COLMAP model nor a transforms.json")
    return Capture(photos, {name: partners[path] for name, path in photos.items() if path in partners}, found, held_out)


def find_poses(place: Path, size_of: SizeOf = lambda name: None, needed: Sequence[str] = ()) -> Poses | None:
    """A COLMAP model is preferred for its points, unless it lacks `needed` views that transforms files have."""
    if place.is_file() and place.suffix.lower() != ".json":
        place = place.parent
    files = [place] if place.is_file() else sorted(place.glob("transforms*.json"))
    if place.is_file() and place.name == "transforms_train.json" and place.with_name(TEST_FILE).is_file():
        files.append(place.with_name(TEST_FILE))
    elif place.is_dir() and [each.name for each in files] == [TEST_FILE]:
        files = []  # it names views, but its poses are in a frame that no training view shares
    if model := next((place / each for each in COLMAP_FOLDERS if is_colmap(place / each)), None):
        poses = read_colmap(model)
        if not files or len(assign(needed, [view.name for view in poses.views])) == len(set(needed)):
            return poses
    views = {view.name: view for file in files for view in read_transforms(file, size_of)}
    return Poses(list(views.values())) if files else None


def _inside(scene: Path, path: Path) -> Path:
    for each in (scene / path, path):
        if each.exists():
            return each
    raise ZooError(f"neither {scene / path} nor {path} exists" if not path.is_absolute() else f"{path} does not exist")


def _photo_folder(scene: Path, references: Path | None) -> Path:
    for names in (("low", "dark"), ("images",), INPUT_NAMES):
        found = [each for each in subfolders(scene, names) if each != references]
        if len(found) > 1:
            raise ZooError(f"{scene} has {' and '.join(each.name for each in found)}; choose with --images")
        if found:
            return found[0]
    if bright := [each for each in subfolders(scene, TARGET_NAMES) if each != references]:
        raise ZooError(f"{scene} has a folder {bright[0].name!r}; say where the photos are with --images")
    return scene


def _runs(folder: Path) -> list[Path]:
    """Earlier runs among the photos, whose renders are no photos."""
    return [each.parent for each in folder.rglob("checkpoint.safetensors")]
