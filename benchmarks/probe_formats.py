"""The peers' side of formats.py."""

import json
import logging
import sys
import timeit
import warnings
from pathlib import Path

import eyepy
import highdicom
import nibabel
import numpy as np
import pydicom
import SimpleITK
from eyepy.io.he import HeE2eReader, HeVolReader
from nnunetv2.experiment_planning.verify_dataset_integrity import verify_dataset_integrity
from oct_converter import readers

np.fromstring = np.frombuffer  # OCT-Converter's Topcon readers need it, and numpy has dropped it


def e2e(path):
    with HeE2eReader(path) as reader:
        return np.array([each.get_bscan() for each in reader.series[0].slices.values()]) ** 0.25 * 255


def converter(reader, **options):
    def read(path):
        found = reader(path).read_oct_volume(**options)
        return np.asarray((found[0] if isinstance(found, list) else found).volume)

    return read


def itk(path):
    return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))


DICOM = {"OCT-Converter": converter(readers.Dicom), "pydicom": lambda path: pydicom.dcmread(path).pixel_array}
PEERS = {
    "a.vol": {"eyepy": lambda path: eyepy.import_heyex_vol(path).data},
    "a.e2e": {"eyepy": e2e, "OCT-Converter": converter(readers.E2E)},
    "a.fda": {"OCT-Converter": converter(readers.FDA)},
    "a.fds": {"OCT-Converter": converter(readers.FDS)},
    "a.img": {"OCT-Converter": converter(readers.IMG)},
    "bioptigen.oct": {"OCT-Converter": lambda path: converter(readers.BOCT)(path).swapaxes(1, 2)},
    "optovue.oct": {"OCT-Converter": converter(readers.POCT)},
    "a.dcm": DICOM,
    "jpeg2000.dcm": DICOM,
    "a.eye": {"eyepy": lambda path: eyepy.EyeVolume.load(path).data},
    "pictures": {"eyepy": lambda path: eyepy.import_bscan_folder(path).data},
    "a.mhd": {"SimpleITK": itk},
    "a.nii.gz": {"SimpleITK": itk, "nibabel": lambda path: np.asarray(nibabel.load(path).dataobj).T},
}


def milliseconds(work):
    return 1000 * min(timeit.repeat(work, number=1, repeat=3))


def etdrs(volume):
    """eyepy's own way: an annotation of the voxels between two boundaries, summed in its grid."""
    ilm, bm = (volume.layers[name].data[:, None] for name in ("ILM", "BM"))
    rows = np.arange(volume.shape[1])[:, None]
    grid = {"radii": (0.5, 1.5, 3), "n_sectors": (1, 4, 4), "rotation": (0, 45, 45)}
    annotation = eyepy.EyeVolumePixelAnnotation(volume, (rows >= ilm) & (rows < bm), name="retina", **grid)
    return {name: annotation.quantification[f"{name} [mm³]"] for name in annotation.masks}, annotation.masks


def by_our_names(volume):
    """Mean thicknesses, named by where each of its masks lies on a right eye's fundus."""
    (volumes, masks), pixel_mm, means = etdrs(volume), volume.localizer.scale_x, {}
    for name, mask in masks.items():
        y, x = (np.mean(np.nonzero(mask), 1) - np.array(mask.shape) / 2) * pixel_mm
        side = ("nasal" if x > 0 else "temporal") if abs(x) > abs(y) else "inferior" if y > 0 else "superior"
        field = ("centre", f"inner_{side}", f"outer_{side}")[round(np.hypot(x, y))]
        means[field] = 1000 * volumes[name] / (mask.sum() * pixel_mm**2)
    return means


def check_exports(folder):
    def first(format):
        return [
            folder / format / x
            for x in json.loads((folder / format / "manifest.json").read_text())["scans"][0]["files"]
        ]

    wanted = np.load(folder / "first.npz")
    images, rows = wanted["images"], wanted["rows"]
    assert np.array_equal(itk(first("nifti")[0]), images) and np.array_equal(itk(first("dicom")[0]), images)
    assert np.array_equal((itk(first("nifti")[1])[1] == 0).sum(0), np.ceil(rows[0, 1]))
    assert np.array_equal(itk(first("tiff")[1]), itk(first("nifti")[1]))
    assert np.array_equal(converter(readers.Dicom)(first("dicom")[0]), images)
    duke = eyepy.import_dukechiu2_mat(first("duke")[0])
    assert np.array_equal(duke.data, images)
    assert np.allclose(HeVolReader(first("jhu")[0]).parsed_file.bscans[1].data ** 0.25 * 255, images[1], atol=0.01)
    tables = Path(highdicom.__file__).with_name("_standard")
    modules, attributes = (
        json.loads((tables / f"{x}_map.json").read_text()) for x in ("iod_module", "module_attribute")
    )
    for path, kind in zip(first("dicom"), ("ophthalmic-tomography-image", "height-map-segmentation"), strict=True):
        dataset = pydicom.dcmread(path)
        for each in (x for module in modules[kind] if module["usage"] == "M" for x in attributes[module["key"]]):
            if not each["path"] and each["type"] in ("1", "2"):
                assert each["keyword"] in dataset and (each["type"] == "2" or not dataset[each["keyword"]].is_empty), (
                    each
                )
    verify_dataset_integrity(str(first("nnunet")[0].parents[1]), 1)
    return [
        "SimpleITK",
        "OCT-Converter",
        "eyepy",
        "highdicom's table of required attributes",
        "nnU-Net's integrity check",
    ]


def main(folder):
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    volume, voxels = eyepy.import_heyex_vol(folder / "a.vol"), np.load(folder / "voxels.npy")
    volume.save(folder / "a.eye")
    times = {}
    for name, peers in PEERS.items():
        path = folder / name
        times[name] = {peer: milliseconds(lambda read=read, path=path: read(path)) for peer, read in peers.items()}
        if name not in (
            "a.vol",
            "a.eye",
            "a.img",
        ):  # the first two get eyepy's own grey scale, and it scrambles the last
            assert (
                np.abs(next(iter(peers.values()))(path) - voxels.astype(float)).mean() < 5 * (name == "a.e2e") + 1e-9
            ), name
    result = {"read": times, "etdrs": by_our_names(volume), "etdrs_ms": milliseconds(lambda: etdrs(volume))}
    print(json.dumps(result | {"checked": check_exports(folder)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
