"""TIFF stacks: a page is a B-scan."""

import struct

import numpy as np

from octviewer.core.axes import USUAL
from octviewer.core.errors import ReadError
from octviewer.core.scan import Scan
from octviewer.io.readers import READERS, Reader, Request, begins, check_size


def read_tiff(request: Request) -> Scan:
    import tifffile

    with tifffile.TiffFile(request.path) as tiff:
        # On a file that is cut short, tifffile only logs a warning and gives the pages that are left.
        pages, file = list(tiff.pages), tiff.filehandle
        file.seek(tiff.pages.next_page_offset or 0)
        (next_page,) = struct.unpack(tiff.tiff.offsetformat, file.read(tiff.tiff.offsetsize))
        ends = [
            start + size for page in pages for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)
        ]
        promised = (tiff.imagej_metadata or {}).get("images", 0)
        parts = [part for part in tiff.series if not part.keyframe.is_reduced]
        if next_page or max(ends) > file.size or sum(part.size // part.keyframe.size for part in parts) < promised:
            raise ReadError("It is cut short: some of its pages are missing.")
        if len({part.keyframe.shape for part in parts}) > 1:
            raise ReadError("Its pages differ in size, so they are not the B-scans of one scan.")
        check_size([sum(part.size for part in parts)])
        request.axes = USUAL
        if len(parts) == 1 and parts[0].keyframe.ndim == 2 and parts[0].shape == (len(pages), *parts[0].keyframe.shape):
            file.set_lock(True)
            return Scan(request.stack(len(pages), lambda page: pages[page].asarray(lock=file.lock, maxworkers=1)))
        stacks = []
        for part in parts:
            pixels = part.asarray()
            if part.axes.endswith("S"):
                pixels = pixels[..., :3].max(-1)  # grey saved as RGB
            if sum(size > 1 for size in pixels.shape) > 3:
                raise ReadError(f"It has more axes than a scan: {part.axes}, {part.shape}.")
            stacks.append(pixels.reshape(-1, *pixels.shape[-2:]))
        return Scan(stacks[0] if len(stacks) == 1 else np.concatenate(stacks))


READERS.add("tiff", Reader("TIFF", (".tif", ".tiff"), begins(b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), read_tiff))
