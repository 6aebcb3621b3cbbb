"""Every route of the remaps, the warps and the writer, by name, gives the bytes of the others."""

import itertools
import random
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from support import reference
from support.arrays import BLENDED_DTYPES, PLACES, assert_nothing_else_written, byte_swapped, guarded, noise, views
from support.checks import ISAS, SEVERAL_THREADS, assert_same
from support.geometry import BLENDS, BORDERS, INTERPOLATIONS, lens_maps, scattered_maps, turn
from support.routes import by_route, routes_named_in, routes_of

import pyacl

SOURCE, RESULT = (37, 150), (20, 171)  # whole tiles, and partial ones along both axes


@dataclass
class Scene:
    """A way to sample an image: by maps, which a plan may hold, or by an output-to-source matrix."""

    maps: tuple = ()
    planned: bool = False
    matrix: np.ndarray | None = None
    shape: tuple = RESULT

    def call(self, image, interpolation, border, place="end"):
        """Return a function of `out` and `fill`."""
        rule = {"interpolation": interpolation, "border": border}
        if self.matrix is not None:
            options = {"shape": self.shape, "inverse": True, "layout": "HWC"}
            return partial(pyacl.warp_perspective, image, self.matrix, **options, **rule)
        maps = [guarded(values, place) for values in self.maps]
        if self.planned:
            return partial(pyacl.RemapPlan(*maps, src_shape=image.shape[:2], **rule), image, layout="HWC")
        return partial(pyacl.remap, image, *maps, layout="HWC", **rule)

    def check_accuracy(self, result, image, interpolation, **options):
        if self.matrix is not None:
            reference.assert_warped(result, image, self.matrix, interpolation, **options)
        else:
            x, y = self.maps if len(self.maps) == 2 else np.moveaxis(self.maps[0], -1, 0)
            reference.assert_sampled(result, image, x, y, interpolation, **options)


def with_holes(maps):
    x, y = [values.copy() for values in maps]
    x[::3, ::17], y[1::4, 5::23], x[2, 40:110] = np.nan, np.inf, -np.inf
    return x, y


def shifted(x, y):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


LENS = lens_maps(RESULT, SOURCE)
GENTLE = tuple(np.float32(reference.warp_coordinates(turn(SOURCE, RESULT, 0.02, 0.7), RESULT)))
SCENES = {
    "lens": Scene(LENS),
    "paired lens": Scene((np.stack(LENS, -1),)),
    "float64 lens": Scene(lens_maps(RESULT, SOURCE, "f8")),
    "planned lens": Scene(LENS, planned=True),
    "gentle": Scene(GENTLE),
    "planned gentle": Scene(GENTLE, planned=True),
    "scattered": Scene(scattered_maps(RESULT, SOURCE)),
    "holes": Scene(with_holes(LENS)),
    "float64 holes": Scene(with_holes(lens_maps(RESULT, SOURCE, "f8"))),
    "far": Scene(tuple(values + 1e6 for values in lens_maps(RESULT, SOURCE, "f8"))),
    "far holes": Scene(with_holes([values - 70000 for values in LENS])),
    "far apart": Scene(with_holes(scattered_maps(RESULT, SOURCE, margin=1e5))),
    "slight turn": Scene(matrix=turn(SOURCE, RESULT, 0.02, 0.7)),
    "turn": Scene(matrix=turn(SOURCE, RESULT, 0.3, 1.1)),
    "tilt": Scene(matrix=turn(SOURCE, RESULT, 0.05, tilt=(5e-4, -1e-3))),
    "zoom": Scene(matrix=np.array([[0.7, 0, -3.3], [0, 1.4, 2.2], [0, 0, 1]])),
    "mirrored shrink": Scene(matrix=np.array([[-2.6, 0, 160.1], [0, -0.5, 8], [0, 0, 1]])),
    "shift": Scene(matrix=shifted(-7.3, 2.6)),
    "tilted halves": Scene(matrix=np.array([[1, 0, 0.5], [0, 1, 0.3], [0, 1e-3, 1]])),
    "whole shift": Scene(matrix=shifted(-7, 3)),
    "flip": Scene(matrix=np.array([[-1, 0, 155], [0, -1, 17], [0, 0, 1]])),
    "quarter turn": Scene(matrix=np.array([[0, 1, -2], [-1, 0, 40], [0, 0, 1]])),
    "mostly fill": Scene(matrix=shifted(130, 25) @ turn(SOURCE, RESULT, 0.01), shape=(36, 171)),
    "tilted fill": Scene(matrix=shifted(150, 25) @ turn(SOURCE, RESULT, 0.01, tilt=(1e-4, 1e-4)), shape=(36, 171)),
    "wide lens": Scene(lens_maps((9, 1100), SOURCE), shape=(9, 1100)),
    "wide and whole": Scene(with_holes(lens_maps((6, 544), SOURCE)), shape=(6, 544)),
    "planned fill": Scene((GENTLE[0] + 90, GENTLE[1] + 20), planned=True),
}
ACROSS_EDGES = ("lens", "planned lens", "scattered", "holes", "turn", "tilt")
SMOOTH = ("gentle", "planned gentle", "slight turn")
FILLED = ("mostly fill", "tilted fill", "planned fill")

# Pixels, as a dtype and a channel count.
SINGLES = (("u1", 1), ("u1", 3), ("i2", 2), ("f2", 4), ("f4", 1), ("f4", 3))  # which float32 holds
PACKED = (*SINGLES, ("u1", 2), ("u1", 4), ("u2", 3), ("i4", 1), ("f8", 1))
SHORT = (*PACKED, ("u1", 7), ("f8", 2))
ANY_PIXELS = (*SHORT, ("f4", 70))  # the last takes two passes
NARROW = (("u1", 1), ("u1", 2), ("i1", 1), ("i1", 2), ("u2", 1), ("i2", 1), ("f2", 1))  # two fit a lane of 4 bytes


def mirrored(image):
    return image[:, ::-1].copy()[:, ::-1]


def as_planes(image):
    return image.transpose(2, 0, 1).copy().transpose(1, 2, 0)


@dataclass
class Case:
    """Calls that must take a route when it is forced, along with those of `force`, and those of `avoid` are not."""

    scenes: tuple
    pixels: tuple = ANY_PIXELS
    interpolations: tuple = INTERPOLATIONS
    borders: tuple = (*BORDERS, ("wrap", "constant"))
    storages: tuple = (np.copy,)
    force: tuple = ()
    avoid: tuple = ()
    isas: tuple = tuple(ISAS)

    def samples(self):
        """Yield every pair of a pixel and an interpolation, while the other choices take turns."""
        rng = random.Random(0)
        pairs = list(itertools.product(self.pixels, self.interpolations))
        others = self.scenes, self.borders, self.storages, PLACES
        count = max(len(pairs), *map(len, others))
        columns = [rng.sample(list(itertools.islice(itertools.cycle(o), count)), count) for o in others]
        yield from zip(itertools.cycle(pairs), *columns)


FOLDING = BORDERS[1:]
UNPADDED = ("warp.padded", "warp.copied_source")
BY_PIXELS = (
    "coordinates.nearest_rays",
    "coordinates.projected_cells",
    "coordinates.kernel_cells",
    "coordinates.holes",
    "coordinates.affine_terms",
    "coordinates.rays",
)
WIDE_WINDOWS = tuple(isa for isa in ISAS if isa == "avx512")

SAMPLING_ROUTES = {
    "coordinates.affine_terms": [Case(("slight turn", "turn"), SINGLES)],
    "coordinates.rays": [Case(("tilt",), (("u1", 1), ("u1", 3), ("u1", 7)), BLENDS)],
    "coordinates.nearest_rays": [Case(("tilt", "tilted halves"), interpolations=("nearest",))],
    "coordinates.projected_cells": [Case(("tilt",), SINGLES[2:], BLENDS)],
    "coordinates.maps_in_place": [Case(("lens", "paired lens", "scattered", "holes"), SINGLES)],
    "coordinates.kernel_cells": [Case(("lens", "float64 lens", "scattered"))],
    "coordinates.holes": [Case(("holes", "float64 holes"), borders=FOLDING)],
    "coordinates.narrowed": [
        Case(("far", "far holes"), borders=FOLDING),
        Case(("holes", "turn", "tilt"), SINGLES, avoid=BY_PIXELS),
    ],
    "coordinates.wide": [
        Case(("far apart",), borders=FOLDING),
        Case(("holes", "turn", "tilt"), SINGLES, avoid=(*BY_PIXELS, "coordinates.narrowed")),
    ],
    "warp.lent": [Case(ACROSS_EDGES, avoid=UNPADDED)],
    "warp.fetched": [
        Case(("gentle", "slight turn"), SHORT, storages=(mirrored,), avoid=UNPADDED),
        Case(SMOOTH, (("i2", 2), ("f4", 3), ("f8", 2)), storages=(byte_swapped, as_planes), avoid=UNPADDED),
    ],
    "warp.padded": [
        Case(("lens", "planned lens", *SMOOTH), SHORT, storages=(np.copy, mirrored), avoid=("warp.copied_source",))
    ],
    "warp.patch": [
        Case(ACROSS_EDGES, storages=(np.copy, byte_swapped, as_planes), avoid=(*UNPADDED, "warp.folded_taps"))
    ],
    "warp.folded_taps": [Case(ACROSS_EDGES, storages=(np.copy, mirrored), force=("warp.patch",), avoid=UNPADDED)],
    "warp.filled_tiles": [Case(FILLED, borders=("constant", ("constant", "reflect")))],
    "warp.unlocated_fill": [Case(FILLED, borders=("constant", ("constant", "reflect")))],
    "warp.offsets": [Case(("lens", "planned lens", *SMOOTH), avoid=("warp.windows", "warp.ready_windows"))],
    "warp.windows": [
        Case(SMOOTH, NARROW, ("linear",), avoid=("warp.ready_windows",)),
        Case(SMOOTH, (*NARROW, ("u1", 3), ("u1", 4), ("f4", 1)), ("nearest",), avoid=("warp.ready_windows",)),
        Case(SMOOTH, (("u1", 3), ("u1", 4), ("i1", 3), ("u2", 2), ("f4", 1)), ("linear",), isas=WIDE_WINDOWS),
    ],
    "warp.ready_windows": [
        Case(("planned gentle",), (("u1", 1),), ("nearest", "linear"), storages=(np.copy, mirrored)),
        Case(("planned gentle",), (("u1", 2), ("u2", 1), ("f2", 1)), ("nearest",)),
    ],
    "warp.copy": [Case(("whole shift", "flip", "quarter turn"), storages=(np.copy, mirrored, as_planes))],
    "warp.separable": [
        Case(("zoom", "mirrored shrink"), tuple(pixel for pixel in SHORT if pixel[0] != "i4")),
    ],
    "warp.separable_shift": [Case(("shift",), (*SINGLES, ("f8", 2)), BLENDS, force=("warp.separable",))],
    "warp.copied_source": [
        Case(ACROSS_EDGES, storages=(mirrored,)),
        Case(ACROSS_EDGES, (("u1", 3), ("f4", 3), ("f8", 2)), storages=(as_planes,)),
    ],
    "warp.into_output": [Case(ACROSS_EDGES, (*PACKED, ("f4", 70)))],
    "warp.flat_tiles": [
        Case(("lens", "scattered", "gentle", "wide lens", "wide and whole"), PACKED, force=("warp.prefetch",))
    ],
    "warp.prefetch": [Case(ACROSS_EDGES + SMOOTH, avoid=("warp.prefetch_bands",))],
    "warp.prefetch_bands": [Case(ACROSS_EDGES + SMOOTH, force=("warp.prefetch",))],
}
OTHER_ROUTES = {"image.colours", "image.split", "coordinates.dense_rows", "coordinates.buffered_rows"}


# In test_coarse_maps.py and test_antialias.py.
TESTED_ELSEWHERE = ("coordinates.stepped_grid", "warp.blur_by_halves", "warp.blur_in_place")


def test_every_route_is_tested():
    named = set().union(*map(routes_named_in, ("warp", "coordinates", "image")))
    assert named == {*SAMPLING_ROUTES, *OTHER_ROUTES, *TESTED_ELSEWHERE}


def steered(call, like, place, force=(), avoid=(), **options):
    """Return the result of a call into a guarded `out`, and its routes."""
    decoy = scattered_maps((8, 128), (9, 9), seed=5)  # goes first, so that no buffer holds the answer already
    pyacl.remap(noise((9, 9, like.shape[-1]), like.dtype, seed=5), *decoy, border="wrap", layout="HWC")
    out = guarded(noise(like.shape, like.dtype, seed=6), place)
    _, taken = routes_of(lambda: call(out=out, **options), force, avoid)
    result = out.copy()
    assert_nothing_else_written(out)
    return result, taken


@pytest.mark.parametrize(
    ("route", "case"),
    [
        pytest.param(route, case, id=f"{route}-{number}")
        for route, cases in SAMPLING_ROUTES.items()
        for number, case in enumerate(cases)
        if case.isas
    ],
)
def test_sampling_route(route, case):
    pyacl.set_num_threads(1)  # some routes depend on the tile before
    for ((dtype, channels), interpolation), name, border, storage, place in case.samples():
        note = f"for {name}, {dtype} x {channels}, {interpolation}, {border}, {storage.__name__}, at the {place}"
        scene, image, fill = SCENES[name], noise((*SOURCE, channels), dtype), np.arange(channels) + 7
        pyacl.set_isa("scalar")
        expected, _ = routes_of(partial(scene.call(image, interpolation, border), fill=fill), avoid=[route])
        scene.check_accuracy(expected[..., :2], image[..., :2], interpolation, border=border, fill=fill[:2])
        source = guarded(storage(image), place)
        for isa in case.isas:
            pyacl.set_isa(isa)
            call = scene.call(source, interpolation, border, place)
            result, taken = steered(call, expected, place, [route, *case.force], case.avoid, fill=fill)
            assert route in taken, f"{isa} took {sorted(taken)} {note}"
            assert_same(result, expected, note)


@pytest.mark.parametrize("interpolation", ["nearest", "linear"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f8"])
def test_a_plan_serves_every_instruction_set(interpolation, dtype):
    image = guarded(noise((*SOURCE, 1), dtype), "end")
    expected = SCENES["gentle"].call(image, interpolation, "edge")()
    for maker, user in itertools.product(ISAS, ISAS):
        pyacl.set_isa(maker)
        call = SCENES["planned gentle"].call(image, interpolation, "edge")
        pyacl.set_isa(user)
        result, _ = steered(call, expected, "end", ["warp.ready_windows", "warp.windows"])
        assert_same(result, expected, f"by a plan from {maker}")


@pytest.mark.parametrize("residue", [0, 3e-10, -3e-10])
def test_a_perspective_warp_snaps_to_whole_coordinates(residue):
    image = noise((*SOURCE, 1), "f4")
    image[:, 1::2] = np.nan
    matrix = np.array([[2, 0, 2 + residue], [0, 1, 3.5], [0, 1e-3, 1]])  # only the first row's x is whole
    for isa in ISAS:
        pyacl.set_isa(isa)
        result = Scene(matrix=matrix, shape=(8, 64)).call(image, "linear", "edge")()
        assert np.isfinite(result[0]).all()


@pytest.mark.parametrize("seed", range(6))
def test_rays_pick_the_pixels_that_doubles_do(seed):
    rng, shape = random.Random(seed), (300, 700)
    numbered = np.arange(shape[0] * shape[1], dtype="u4").reshape(*shape, 1)
    tilt = rng.uniform(-1e-3, 1e-3), rng.uniform(-1e-3, 1e-3)
    scene = Scene(matrix=turn(shape, shape, rng.uniform(-1, 1), rng.uniform(0.5, 1.6), tilt), shape=shape)
    call = scene.call(numbered, "nearest", "wrap")
    expected, _ = routes_of(call, avoid=["coordinates.nearest_rays"])
    assert_same(by_route("coordinates.nearest_rays", call), expected)


# ---- Any mixture of routes


def along_the_axes(rng, src_shape, shape):
    """A zoom and a shift, which may also flip either axis and make a quarter turn."""
    whole = rng.randrange(3) == 0
    scales = [rng.choice((1, -1)) * (1 if whole else rng.choice((1, 0.5, 2, rng.uniform(0.05, 6)))) for _ in "xy"]
    linear = np.diag(scales)[:: rng.choice((1, 1, -1))]
    centred = np.floor((np.array(src_shape[::-1]) - linear @ shape[::-1]) / 2)
    shift = [rng.randint(-n, n) // rng.choice((1, 8)) for n in src_shape[::-1]]
    fraction = [0 if whole else rng.choice((0, 0.5, 1e-10, -1e-10, rng.random())) for _ in "xy"]
    return np.vstack([np.column_stack([linear, centred + shift + fraction]), [0, 0, 1]])


def random_scene(rng, src_shape):
    shape = rng.choice((1, 2, 16, rng.randint(1, 70))), rng.choice((32, 64, 128, rng.randint(1, 300)))
    if rng.randrange(2):
        return Scene(matrix=along_the_axes(rng, src_shape, shape), shape=shape)
    tilt = rng.choice(((0, 0), (rng.uniform(-4e-3, 4e-3), rng.uniform(-4e-3, 4e-3))))
    slope, scale = rng.choice((rng.uniform(-0.1, 0.1), rng.uniform(-4, 4))), rng.choice((1, rng.uniform(0.1, 4)))
    matrix = turn(src_shape, shape, slope, scale, tilt)
    if rng.randrange(2):
        return Scene(matrix=matrix, shape=shape)
    maps = np.array(reference.warp_coordinates(matrix, shape), rng.choice(("f4", "f4", "f8")))
    for _ in range(rng.choice((0, 0, 1, 9))):
        maps.flat[rng.randrange(maps.size)] += rng.choice((3, -300, 70000, np.nan, np.inf))
    return Scene(tuple(maps), planned=bool(rng.randrange(2)))


def random_image(rng):
    shape = (
        rng.choice((1, 3, rng.randint(1, 70), rng.randint(1, 70))),
        rng.choice((2, 64, *rng.sample(range(1, 200), 2))),
    )
    dtype = rng.choice(("u1", "u1", "u1", "f4", "f4", *BLENDED_DTYPES))
    image = noise((*shape, rng.choice((1, 1, 1, 2, 3, 3, 4, 5, 34))), dtype, rng.randrange(99))
    for _ in range(rng.choice((0, 1, 30)) if image.dtype.kind == "f" else 0):
        image.flat[rng.randrange(image.size)] = rng.choice((np.nan, np.inf, -np.inf, -0.0))
    return image


def check_a_random_mixture(rng, note):
    image = random_image(rng)
    scene, place = random_scene(rng, image.shape[:2]), rng.choice(PLACES)
    interpolation = rng.choice(("linear", *INTERPOLATIONS))
    border = rng.choice(("constant", "transparent", *BORDERS, tuple(rng.sample(BORDERS, 2))))
    odd_fill = image.dtype.kind == "f" and rng.randrange(3) == 0
    options = {} if border == "transparent" else {"fill": rng.choice((np.nan, np.inf, -0.0)) if odd_fill else 9}
    like = np.empty((*(scene.maps[0].shape if scene.maps else scene.shape), image.shape[2]), image.dtype)

    pyacl.set_isa("scalar")
    expected, _ = steered(scene.call(image, interpolation, border), like, place, avoid=SAMPLING_ROUTES, **options)
    source = rng.choice((image, image, byte_swapped(image), rng.choice(list(views(image)))))
    source = guarded(source, place)
    for isa in ISAS:
        pyacl.set_isa(isa)
        pyacl.set_num_threads(rng.choice((1, 1, SEVERAL_THREADS)))
        force, avoid = [[route for route in SAMPLING_ROUTES if rng.random() < share] for share in (0.25, 0.15)]
        call = scene.call(source, interpolation, border, place)
        for wishes in ((), (force, avoid)):
            result, taken = steered(call, like, place, *wishes, **options)
            assert_same(result, expected, f"{note} by {sorted(taken)}", any_nan=interpolation != "nearest")


@pytest.mark.parametrize("seeds", [range(200), pytest.param(range(200, 2500), marks=pytest.mark.slow)], ids=str)
def test_random_mixtures_of_routes(seeds):
    for seed in seeds:
        check_a_random_mixture(random.Random(seed), f"with seed {seed}")


# ---- The writer, and points


@pytest.mark.parametrize("dtype", ["f4", "f2", "u1"])
@pytest.mark.parametrize("layout", ["CHW", "HWC"])
@pytest.mark.parametrize(
    ("route", "pixels", "avoid"),
    [
        ("image.colours", [("u1", 3), ("u1", 4)], ["image.split"]),
        ("image.split", [("u1", 3), ("u1", 5), ("i2", 3), ("f2", 4), ("f4", 3), ("f8", 9)], []),
    ],
    ids=["image.colours", "image.split"],
)
def test_writer_route(route, pixels, avoid, layout, dtype):
    fmt = pyacl.TensorFormat(layout, dtype, scale=0.75, mean=(1, 2, 3), std=(1, 0.5, 2), channels=(2, 0, 1))
    for (source_dtype, channels), (width, place) in itertools.product(pixels, zip((1, 37, 150), PLACES)):
        image = guarded(noise((5, width, channels), source_dtype), place)
        warp = SCENES["turn"].call(image, "linear", "wrap")
        for call, plain in [
            (partial(pyacl.to_tensor, image, fmt, layout="HWC"), image),
            (partial(warp, to=fmt), warp()),
        ]:
            expected = reference.tensor(plain[None], fmt)[0]
            for isa in ISAS:
                pyacl.set_isa(isa)
                for wishes in ([route], avoid), ([], [route]):
                    out = guarded(np.zeros(expected.shape, dtype), place)
                    _, taken = routes_of(partial(call, out=out), *wishes)
                    assert (route in taken) == (route in wishes[0]), sorted(taken)
                    assert_same(out, expected, f"from {source_dtype} x {channels}")
                    assert_nothing_else_written(out)


@pytest.mark.parametrize("place", PLACES[:2])
def test_point_routes(place):
    matrix, points = SCENES["tilt"].matrix, noise((37, 2), "f8")
    expected = pyacl.transform_points(points, matrix)
    for isa, (route, rows) in itertools.product(ISAS, [("dense_rows", points), ("buffered_rows", mirrored(points))]):
        pyacl.set_isa(isa)
        result, taken = routes_of(partial(pyacl.transform_points, guarded(rows, place), matrix))
        assert taken == {f"coordinates.{route}"}
        assert_same(result, expected)
