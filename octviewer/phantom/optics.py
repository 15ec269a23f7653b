"""How a section of tissue looks in OCT."""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from octviewer.core.arrays import Floats, Pixels
from octviewer.core.texture import below, grain
from octviewer.phantom.anatomy import Section

# Brightness as displayed, from 0 to 1, under each boundary from the ILM to OS-RPE.
_LAYERS = (0.70, 0.37, 0.45, 0.31, 0.42, 0.25, 0.28, 0.44, 0.80)
_NOISE_FLOOR = 0.115


class Optics:
    """A scanner that takes B-scans of one shape, each averaged over `frames` frames."""

    def __init__(
        self, shape: tuple[int, int], axial_um: float, lateral_um: float, frames: int, rng: np.random.Generator
    ) -> None:
        self.shape, self.axial_um, self.lateral_um, self.frames, self.rng = shape, axial_um, lateral_um, frames, rng
        self._textures: dict[tuple[float, float], Floats] = {}

    def texture(self, axial_um: float, lateral_um: float) -> Floats:
        """Noise with a grain of this size. Making it is slow, so each B-scan gets one field at a fresh offset."""
        if (size := (axial_um, lateral_um)) not in self._textures:
            self._textures[size] = grain(self.rng, self.shape, (axial_um / self.axial_um, lateral_um / self.lateral_um))
        return np.roll(self._textures[size], self.rng.integers(self.shape).tolist(), (0, 1))


def render(section: Section, optics: Optics) -> Pixels:
    """A uint8 B-scan as a scanner displays it."""
    shape, axial_um, lateral_um, frames, rng = (
        optics.shape,
        optics.axial_um,
        optics.lateral_um,
        optics.frames,
        optics.rng,
    )
    depth, texture = shape[0], optics.texture
    z = np.arange(depth, dtype=np.float32)[:, None] * axial_um
    surfaces = section.surfaces_um.astype(np.float32)
    ilm, elm, ellipsoid, rpe, bm = surfaces[[0, 6, 7, 8, 9]]

    def under(depth_um: Floats, softness_um: float = 0) -> Floats:
        return below(depth_um / axial_um, depth, max(softness_um / axial_um, 1))

    def band(centre_um: Floats, half_width_um: float) -> Floats:
        return np.exp(-(((z - centre_um) / half_width_um) ** 2))

    retina = np.zeros(shape, np.float32)
    for surface, step, softness in zip(
        surfaces, np.diff((0, *_LAYERS, 0)), (6, 9, 20, 14, 14, 16, 0, 0, 8, 8), strict=True
    ):
        retina += float(step) * under(surface, softness)
    retina += 0.17 * band(elm, 5) + 0.40 * band(ellipsoid + 7, 7.5) + 0.22 * band(rpe - 9, 6)
    retina *= 1 - 0.25 * section.fovea.astype(np.float32) * (1 - under(elm - 20, 20))
    fine, coarse, beneath = texture(4.5, 11), texture(24, 60), (z - bm).clip(0)
    plexus = band(surfaces[3], 9) + band(surfaces[5] - 22, 9) + 0.7 * band(surfaces[1] + 18, 14)
    retina += 0.14 * plexus * (fine - 1.1).clip(0, 1.5) * (1 - section.fovea.astype(np.float32))  # capillaries
    retina *= 1 + 0.07 * texture(22, 14) * (1 - under(surfaces[1], 9))  # bundles of nerve fibres
    # The choroid's vessels are dark lumens, small under BM and large further down.
    size = (beneath / section.choroid_um.astype(np.float32)).clip(0, 1)
    lumens = expit(2.6 * ((1 - size) ** 2 * texture(9, 24) + size**0.5 * coarse)) * (beneath / 45).clip(0, 1)
    choroid = 0.2 + 0.29 * np.exp(-beneath / 110)
    choroid *= 1 - 0.42 * lumens * (1 - under(bm + section.choroid_um, 60))
    retina += under(bm, 8) * choroid * np.exp(-(beneath - section.choroid_um.astype(np.float32)).clip(0) / 420)

    into = (z - ilm).clip(0)
    nerve = under(ilm, 6) * (0.16 + 0.56 * np.exp(-((into / 300) ** 1.4))) * np.exp(-into / 1800) * (1 + 0.05 * coarse)
    nerve += 0.1 * band(np.maximum(bm + 330, ilm + 110), 90) * (1 + 0.5 * texture(40, 14))  # the lamina cribrosa
    # BM ends sharply at the disc's edge; the fibres above it and the sclera below it fade into the nerve.
    edge = section.disc_radii.astype(np.float32)
    fading = 0.1 - 0.085 * (under(elm - 30, 60) - under(bm + 40, 80))
    tissue = nerve + expit((edge - 1) / fading) * (retina - nerve)

    axis, radius, distance = section.vessel_um.astype(np.float32)
    vessel = expit((1 - np.hypot(distance, z - axis) / radius) * 7)
    tissue += 0.8 * vessel * (0.66 - 0.2 * ((z - axis) / radius).clip(-1, 1) - tissue) * under(ilm, 6)
    shadow = expit((1 - distance / radius) * 6) * (radius / 75).clip(0.25, 0.6)
    tissue *= 1 - shadow * under(axis + radius, 60)
    tissue *= 1 + 0.055 * fine + 0.03 * grain(rng, shape[1:], 25 / lateral_um) * under(ilm + 60, 200)
    hyaloid = ilm - 18 - 70 * (1 - section.fovea) * np.linspace(-1, 1, shape[1]) ** 2
    tissue += 0.19 * band(gaussian_filter(hyaloid, 20).astype(np.float32), 6) * (1 - under(ilm - 8)) * (edge > 1)

    # Speckle and noise act on the intensity; the display is its fourth root, after the noise floor is subtracted.
    power = gaussian_filter(tissue, (3 / axial_um, 7 / lateral_um))
    power = np.square(np.square(power))
    floor = (_NOISE_FLOOR * (1.25 - 0.55 * z / z[-1])) ** 4
    speckle = rng.standard_gamma(frames, shape, np.float32) / frames
    intensity = power * speckle + floor * (0.6 + 3 / frames**0.5 * rng.standard_normal(shape, np.float32))
    image: Pixels = (255 * np.sqrt(np.sqrt(intensity.clip(0, 1)))).astype(np.uint8)
    return image
