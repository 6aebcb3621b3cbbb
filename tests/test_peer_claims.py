"""What the docs say of other libraries, each over many sizes, so that no lucky example upholds it."""

import numpy as np
import pytest
from support.arrays import noise, uniform
from support.checks import assert_same
from support.geometry import BORDERS, scattered_maps

import pyacl
from pyacl import acl

pytestmark = pytest.mark.slow


def sizes(count, longest, sides=4, shortest=1):
    """Return tuples of lengths, spread evenly in their logarithms."""
    return np.exp(uniform((count, sides), np.log(shortest), np.log(longest))).astype(int).tolist()


def resizes(count=150):
    """Yield noise, which has the sharpest edges, with a shape to resize it to."""
    for seed, (height, width, *shape) in enumerate(sizes(count, 600)):
        yield noise((height, width, 3), seed=seed), tuple(shape)


def samplings(count=40):
    for seed, (height, width, *shape) in enumerate(sizes(count, 90, shortest=2)):
        yield uniform((height, width), 0, 1, "f4", seed), *scattered_maps(shape, (height, width), margin=11, seed=seed)


def distance(ours, theirs):
    assert ours.shape == np.shape(theirs)
    return np.abs(ours.astype(np.float64) - np.asarray(theirs))


def assert_within_two_levels(pairs):
    errors = np.concatenate([distance(*pair).ravel() for pair in pairs])
    assert errors.max() <= 2 and (errors <= 1).mean() >= 0.999


def assert_nearest_but_for_ties(resized_row):
    differs_at_a_tie = False
    for n, m in [(512, 384), *sizes(400, 1500, 2)]:
        row, is_tie = np.arange(n, dtype="f4")[None], (2 * np.arange(m) + 1) * n % (2 * m) == 0
        ahead = pyacl.resize(row, (1, m), interpolation="nearest")[0] - np.ravel(resized_row(row, m))
        assert not ahead[~is_tie].any() and np.isin(ahead, (0, 1)).all(), (n, m)
        differs_at_a_tie |= ahead.any()
    assert differs_at_a_tie


class TestPillow:
    @pytest.fixture
    def pillow(self):
        return pytest.importorskip("PIL.Image")

    def test_bilinear(self, pillow):
        assert_within_two_levels(
            (pyacl.resize(image, shape), pillow.fromarray(image).resize(shape[::-1], pillow.BILINEAR))
            for image, shape in resizes()
        )

    def test_bicubic_unless_it_goes_vertically_first(self, pillow):
        pairs, worst = [], 0
        for image, (height, width) in resizes():
            picture, ours = pillow.fromarray(image), pyacl.resize(image, (height, width), interpolation="catmull_rom")
            across_first = picture.resize((width, picture.height)).resize((width, height))
            pairs.append((ours, across_first))
            if (theirs := picture.resize((width, height), pillow.BICUBIC)) != across_first:
                assert height < picture.height and theirs == picture.resize((picture.width, height)).resize(theirs.size)
                worst = max(worst, distance(ours, theirs).max())
        assert_within_two_levels(pairs)
        assert worst >= 10 or int(pillow.__version__.split(".")[0]) < 13

    def test_nearest(self, pillow):
        assert_nearest_but_for_ties(lambda row, m: pillow.fromarray(row).resize((m, 1), pillow.NEAREST))

    def test_exif_orientation_is_ignored(self, pillow, tmp_path):
        image, exif = noise((5, 9, 3)), pillow.Exif()
        for orientation in range(2, 9):
            exif[0x0112] = orientation
            pillow.fromarray(image).save(tmp_path / "turned.png", exif=exif)
            with pillow.open(tmp_path / "turned.png") as picture:
                assert_same(pyacl.resize(picture, (5, 9)), image)


class TestOpenCV:
    @pytest.fixture
    def cv2(self):
        return pytest.importorskip("cv2", minversion="5")

    @pytest.mark.parametrize("interpolation", ["linear", "cubic", "area"])
    def test_resize(self, cv2, interpolation):
        for image, shape in resizes():
            height, width = np.minimum(shape, image.shape[:2]) if interpolation == "area" else shape
            theirs = cv2.resize(image, (width, height), interpolation=getattr(cv2, f"INTER_{interpolation.upper()}"))
            ours = pyacl.resize(image, (height, width), interpolation=interpolation, antialias=False)
            assert distance(ours, theirs).max() <= 1

    def test_nearest_exact(self, cv2):
        assert_nearest_but_for_ties(lambda row, m: cv2.resize(row, (m, 1), interpolation=cv2.INTER_NEAREST_EXACT))

    def test_its_plain_nearest_shifts(self, cv2):
        for step, m in sizes(40, 30, 2, shortest=2):
            row = np.arange(step * m, dtype="f4")[None]
            theirs = cv2.resize(row, (m, 1), interpolation=cv2.INTER_NEAREST)
            assert (pyacl.resize(row, (1, m), interpolation="nearest") - theirs >= step // 2).all()

    @pytest.mark.parametrize("interpolation", ["linear", "cubic"])
    def test_borders(self, cv2, interpolation):
        flag = getattr(cv2, f"INTER_{interpolation.upper()}")
        for border, mode in zip(BORDERS, ("CONSTANT", "REPLICATE", "REFLECT_101", "REFLECT", "WRAP")):
            for image, x, y in samplings():
                theirs = cv2.remap(image, x, y, flag, borderMode=getattr(cv2, f"BORDER_{mode}"))
                assert (
                    distance(pyacl.remap(image, x, y, border=border, interpolation=interpolation), theirs).max() < 1e-4
                )

    def test_rotations(self, cv2):
        for (image, x, _), (*center, angle) in zip(samplings(), uniform((40, 3), -99, 99, "f4").tolist()):
            matrix = cv2.getRotationMatrix2D(center, angle, 1.2)
            np.testing.assert_allclose(pyacl.rotation_matrix(center, angle, 1.2)[:2], matrix, 0, 1e-12)
            ours = pyacl.warp_affine(image, matrix, shape=x.shape, border="edge")
            assert distance(ours, cv2.warpAffine(image, matrix, x.shape[::-1], borderMode=1)).max() < 1e-3

    def test_its_traps(self, cv2):
        for height, width in sizes(20, 60, 2, shortest=5):
            image, size, same = noise((height, width, 3)), (width, height), np.eye(2, 3)
            assert (cv2.warpAffine(image, same + [0, 0, 99], size, borderValue=114) == (114, 0, 0)).all()
            assert cv2.warpAffine(image[..., :1], same, size).shape == (height, width)
            assert cv2.resize(image.transpose(2, 0, 1).copy(), (4, 4)).shape == (4, 4, width)
            assert cv2.warpAffine(image, same, size, dst=image.astype("f4")).dtype == np.uint8
            assert np.ptp(cv2.warpAffine(image[..., 0], np.ones((2, 3)), size)) == 0
            ramp, x = np.arange(width + 1, dtype="f4")[None], np.arange(width, dtype="f4")[None]
            assert (cv2.remap(ramp, x + 0.5, x * 0, cv2.INTER_NEAREST) == np.round(x + 0.5)).all()
            for dtype in ("i2", "f8"):
                steep = (ramp * 500).astype(dtype)
                assert (cv2.remap(steep, x + 0.01, x * 0, cv2.INTER_LINEAR) == steep[:, :-1]).all()


class TestSciPy:
    MODES = tuple(zip(BORDERS, ("grid-constant", "nearest", "mirror", "reflect", "grid-wrap")))

    @pytest.fixture
    def sampled(self):
        map_coordinates = pytest.importorskip("scipy.ndimage").map_coordinates
        return lambda image, x, y, order, mode: map_coordinates(
            image, np.broadcast_arrays(y, x), order=order, mode=mode
        )

    @pytest.mark.parametrize(("border", "mode"), MODES)
    @pytest.mark.parametrize(("order", "interpolation"), list(enumerate(["nearest", "linear"])))
    def test_borders(self, sampled, border, mode, order, interpolation):
        for image, x, y in samplings():
            ours = pyacl.remap(image, x, y, border=border, interpolation=interpolation)
            assert distance(ours, sampled(image, x, y, order, mode)).max() < 1e-5

    @pytest.mark.parametrize(("border", "mode"), MODES)
    def test_halves_go_up_except_in_its_mirror_images(self, sampled, border, mode):
        for width in range(2, 40):
            row, x = np.arange(1.0, width + 1)[None], np.arange(-3 * width, 4 * width)[None] + 0.5
            differs = pyacl.remap(row, x, [[0]], border=border, interpolation="nearest") != sampled(row, x, 0, 0, mode)
            assert not differs[(x > 0) & (x < width - 1)].any()
            assert differs.any() == (border in ("reflect", "symmetric"))

    def test_its_plain_constant_and_wrap(self, sampled):
        for width in range(3, 40):
            row = np.arange(1.0, width + 1)[None]
            assert sampled(row, [-0.01, width - 0.99], 0, 1, "constant").tolist() == [0, 0]
            assert sampled(row, [1 + (width - 1)], 0, 1, "wrap").tolist() == [2]


class TestPyTorch:
    @pytest.fixture
    def torch(self):
        return pytest.importorskip("torch")

    @pytest.mark.parametrize(("interpolation", "mode"), [("linear", "bilinear"), ("catmull_rom", "bicubic")])
    def test_antialiased_resize(self, torch, interpolation, mode):
        def theirs(image, shape):
            batch = torch.from_numpy(image).permute(2, 0, 1)[None]
            return torch.nn.functional.interpolate(batch, shape, mode=mode, antialias=True)[0].permute(1, 2, 0)

        assert_within_two_levels(
            (pyacl.resize(image, shape, interpolation=interpolation), theirs(image, shape))
            for image, shape in resizes()
        )

    def test_nearest_exact(self, torch):
        interpolate = torch.nn.functional.interpolate
        assert_nearest_but_for_ties(lambda row, m: interpolate(torch.from_numpy(row)[None], m, mode="nearest-exact"))

    @pytest.mark.parametrize("aligned", [False, True])
    @pytest.mark.parametrize(
        ("interpolation", "mode"), [("linear", "bilinear"), ("cubic", "bicubic"), ("nearest",) * 2]
    )
    def test_grid_sample(self, torch, interpolation, mode, aligned):
        paddings = {"zeros": "constant", "border": "edge", "reflection": "reflect" if aligned else "symmetric"}
        for image, x, y in samplings():
            batch, points, size = (
                image.astype("f8")[None, None],
                np.dstack([x, y]).astype("f8"),
                np.array(image.T.shape),
            )
            grid = torch.from_numpy(2 * points / (size - 1) - 1 if aligned else (2 * points + 1) / size - 1)[None]
            for padding, border in paddings.items():
                theirs = torch.nn.functional.grid_sample(torch.from_numpy(batch), grid, mode, padding, aligned)
                ours = pyacl.remap(batch, points, interpolation=interpolation, border=border, layout="NCHW")
                assert distance(ours, theirs).max() < 1e-9

    def test_its_nearest_rounds_halves_to_even(self, torch):
        for width in 2 ** np.arange(1, 10):  # for which the grid is exact
            x = torch.arange(width - 1.0) + 0.5
            grid = torch.stack([(2 * x + 1) / width - 1, x * 0], -1)[None, None]
            row = torch.arange(float(width))[None, None, None]
            assert (torch.nn.functional.grid_sample(row, grid, "nearest", align_corners=False) == x.round()).all()


class TestCenterCrop:
    SIZES = sizes(300, 900, 2, shortest=200)

    @staticmethod
    def corner(size):
        """Return the size that Resize(256) gives, and the (top, left) of center_crop_box in it."""
        x0, y0, x1, y1 = pyacl.center_crop_box(size)
        down, across = 224 / (y1 - y0), 224 / (x1 - x0)
        return (round(size[0] * down), round(size[1] * across)), (round(y0 * down), round(x0 * across))

    def test_torchvision(self):
        functional, torch = pytest.importorskip("torchvision.transforms.functional"), pytest.importorskip("torch")
        for size in self.SIZES:
            resized, corner = self.corner(size)
            assert functional.resize(torch.zeros(1, *size, dtype=torch.uint8), 256).shape[1:] == resized
            assert tuple(functional.center_crop(torch.from_numpy(np.indices(resized)), 224)[:, 0, 0].tolist()) == corner

    def test_transformers_is_a_pixel_off_for_a_quarter_of_sizes(self):
        center_crop = pytest.importorskip("transformers.image_transforms").center_crop
        shifts = []
        for resized, corner in map(self.corner, self.SIZES):
            theirs = center_crop(np.indices(resized), (224, 224), input_data_format="channels_first")[:, 0, 0]
            shifts.append(sum(corner - theirs))
        assert set(shifts) == {0, 1} and 0.18 < np.mean(shifts) < 0.32


def test_fusing_changes_about_a_tenth_of_a_flat_image_under_acl():
    """A float32 product is exact in float64, so rounding once after the sum stands for a fused multiply-add."""
    for level in (77, 114, 200, 255):
        x, y = uniform((2, 100, 200), 0, 1, "f4", level)
        fused = np.float32(0)
        for weight in ((1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y):
            fused = (level * weight.astype("f8") + fused).astype("f4")
        errors = distance(acl.remap(np.full((2, 2), level, "u1"), x, y, "bilinear"), np.trunc(fused))
        assert errors.max() == 1 and 0.04 < errors.mean() < 0.2
