import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from octviewer import phantom
from tests import vendor_files as files

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
BLOCKS = [
    (name, *block)
    for name, path in PAGES.items()
    for block in re.findall(r"```(python|sh)\n(.*?)```", path.read_text("utf-8"), re.S)
]


@pytest.fixture
def desk(tmp_path, monkeypatch, disc):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scans").mkdir()
    voxels = phantom.macular_cube(0, (3, 496, 512)).voxels
    for name, eye in {"eye.vol": "OD", "scans/a.vol": "OD", "scans/b.vol": "OS"}.items():
        files.vol(tmp_path / name, voxels, eye=eye, patient="")
    np.save("disc.npy", disc.voxels)
    Path("labels.csv").write_text("bscan,ascan,ILM\n0,0,100\n")
    Path("visits.csv").write_text("file,patient\nscans/a.vol,1\nscans/b.vol,1\n")


@pytest.mark.parametrize(("page", "language", "example"), BLOCKS, ids=[name for name, _, _ in BLOCKS])
def test_an_example_runs(desk, run, page, language, example):
    if language == "python":
        exec(example, names := {})
        assert names["numbers"]["kind"] == "macula" and names["manifest"]["scans"]
    for line in example.splitlines() * (language == "sh"):
        code, _, error = run(*shlex.split(line, comments=True)[1:])
        assert code == 0, f"{line}\n{error}"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", PAGES[page].read_text("utf-8"))
    ):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
