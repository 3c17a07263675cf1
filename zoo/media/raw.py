"""Camera RAW, developed by LibRaw with the camera's white balance and its exposure as shot."""

import io
from dataclasses import replace

import rawpy

from zoo.errors import ZooError
from zoo.media import jpeg, xmp
from zoo.media.atoms import atoms
from zoo.media.icc import make_profile
from zoo.media.ifd import EXIF, GPS, INTEROPERABILITY, MAKER_NOTE, UNDEFINED, Directories, Field, header, packed
from zoo.media.metadata import Metadata
from zoo.media.picture import Picture, Storage, check_size
from zoo.media.tiff import IPTC, XMP, is_cut_short, metadata_in

# The tags of the first directory that tell of the photo; the rest tell of the mosaic.
DESCRIPTIVE = 270, 271, 272, 274, 305, 306, 315, 18246, 33432, 36867, EXIF, GPS, XMP, IPTC
ORIENTATIONS = 1, 2, 4, 3, 5, 8, 6, 7  # for each of LibRaw's flips
CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")


def decode(content: bytes, least: int | None) -> Picture:
    if is_cut_short(content):
        raise ZooError("it is cut short")
    try:
        with rawpy.imread(io.BytesIO(content)) as raw:
            sizes = raw.sizes
            check_size(sizes.raw_width, sizes.raw_height)
            pixels = raw.postprocess(
                use_camera_wb=True,
                no_auto_bright=True,
                output_bps=16,
                gamma=(2.4, 12.92),  # sRGB's
                user_flip=0,
                half_size=least is not None and min(sizes.width, sizes.height) >= 2 * least,
            )
    except rawpy.LibRawError as error:
        reason = error.args[0].decode() if error.args and isinstance(error.args[0], bytes) else error
        raise ZooError(f"it is damaged, or camera RAW of a kind that LibRaw does not know ({reason})") from None
    # With a profile, or EXIF data from a camera that was set to Adobe RGB would mislabel the pixels.
    metadata = replace(raw_metadata(content), icc=make_profile(None) if pixels.shape[2] == 3 else b"")
    return Picture(pixels, None, metadata, ORIENTATIONS[sizes.flip & 7], storage=Storage(compressed=False))


def raw_metadata(content: bytes) -> Metadata:
    if content.startswith(b"FUJIFILM"):  # its preview has the EXIF data
        return Metadata(jpeg.exif_in(content, int.from_bytes(content[84:88])))
    if content[4:8] == b"ftyp":
        return Metadata(_cr3_exif(content))
    reader = Directories(content)
    tags = reader.entries(reader.first)
    if content.startswith(b"IIU\0") and 0x2E in tags:  # Panasonic's likewise
        return Metadata(jpeg.exif_in(content, tags[0x2E].start))
    metadata = metadata_in(reader, {tag: tags[tag] for tag in DESCRIPTIVE if tag in tags})
    return replace(metadata, xmp=xmp.without(metadata.xmp, rb"crs:\w+"))  # an editor would develop it a second time


def _cr3_exif(content: bytes) -> bytes:
    """Each directory is a TIFF structure in an atom of its own."""
    parts = {
        part.name: Directories(content[part.start : part.end])
        for movie in atoms(content)
        if movie.name == b"moov"
        for canon in atoms(content, movie.start, movie.end)
        if content.startswith(CANON_UUID, canon.start)
        for part in atoms(content, canon.start + len(CANON_UUID), canon.end)
    }
    if b"CMT1" not in parts:
        return b""
    trees = {name: reader.tree(reader.entries(reader.first), [INTEROPERABILITY]) for name, reader in parts.items()}
    if b"CMT2" in trees and (note := parts.get(b"CMT3")):
        trees[b"CMT2"][MAKER_NOTE] = Field(UNDEFINED, note.content[note.first :], note.first)
    tree = {tag: field for tag, field in trees[b"CMT1"].items() if tag in DESCRIPTIVE}
    tree |= {tag: trees[name] for tag, name in ((EXIF, b"CMT2"), (GPS, b"CMT4")) if trees.get(name)}
    return header(parts[b"CMT1"].order) + packed(tree, parts[b"CMT1"].order)
