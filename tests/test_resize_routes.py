"""Every route of `resize`, by name, gives the bytes of scalar code, for any strides and any infinities."""

import itertools

import numpy as np
import pytest
from support.arrays import BLENDED_DTYPES, PLACES, guarded, noise
from support.checks import ISAS, assert_same, between_guards, everywhere
from support.resizing import MODES, NEAREST, assert_either_order, each_filter, each_mode
from support.routes import routes_named_in, routes_of

import pyacl

TWO_TAPS = [MODES["plain linear"], MODES["linear"], MODES["area"]]
ANY_TAPS = [MODES["plain linear"], MODES["linear"], MODES["plain cubic"], MODES["catmull_rom"]]
ENLARGED, SHRUNK, HALVED = ((9, 47), (14, 101)), ((23, 260), (9, 110)), ((14, 142), (7, 71))
SPARSE, EXACT = ((40, 300), (6, 21)), ((5, 30), (15, 90))
ANY_SHAPES = [ENLARGED, SHRUNK, SPARSE, EXACT]
SINGLES, FLOATS = ["u2", "i2", "f2", "f4"], ["u2", "i2", "f4", "f8", "u4"]

# route: the dtypes, channel counts, modes and (source, result) shapes that it must take, and routes to keep out of.
VECTOR_ROUTES = {
    "nearest_windows": (["u1", "u2"], [1, 2, 3, 4], [NEAREST], ANY_SHAPES, []),
    "blend_pixels": (["u1", "i1"], [3, 4], TWO_TAPS, [ENLARGED, EXACT], []),
    "blend_windows": (["u1"], [1, 2, 3, 4, 6, 15], TWO_TAPS, [ENLARGED, EXACT], ["blend_pixels"]),
    "byte_windows": (["u1"], [1, 2, 3, 4, 7, 15], ANY_TAPS, ANY_SHAPES, ["blend_pixels", "blend_windows"]),
    "byte_channels": (["u1"], [1, 3, 17, 70], ANY_TAPS, ANY_SHAPES, ["blend_pixels", "blend_windows", "byte_windows"]),
    "float_windows": (SINGLES, [1, 2, 3], ANY_TAPS, [ENLARGED, EXACT], []),
    "float_gathers": (FLOATS, [1], ANY_TAPS, ANY_SHAPES, ["float_windows"]),
    "float_quads": (SINGLES, [2, 3, 4], ANY_TAPS, ANY_SHAPES, ["float_windows"]),
    "float_channels": (FLOATS, [1, 3, 21], ANY_TAPS, ANY_SHAPES, ["float_windows", "float_gathers", "float_quads"]),
}
DRIVER_ROUTES = {
    "across_first": (BLENDED_DTYPES, [3], ANY_TAPS, [ENLARGED], []),
    "down_first": (BLENDED_DTYPES, [3], [MODES["linear"]], [SHRUNK], []),
    "across_in_place": (["f4", "f8"], [1, 2, 3, 4, 5], ANY_TAPS, [SHRUNK], []),
    "halve": (["u1", "i1", "u2", "i2", "f4"], [1, 2, 3, 4], [MODES["plain linear"], MODES["area"]], [HALVED], []),
    "long_across": (BLENDED_DTYPES, [1, 6], [MODES["cubic"]], [((6, 900), (9, 2))], []),
    "long_down": (BLENDED_DTYPES, [1, 6], [MODES["linear"], MODES["cubic"]], [((900, 30), (2, 41))], []),
    "nearest_in_place": (["u1", "f4"], [1, 3, 13], [NEAREST], [ENLARGED, SHRUNK], ["nearest_windows"]),
    "copy": (BLENDED_DTYPES, [1, 3], [*ANY_TAPS, NEAREST], [((9, 70), (9, 70))], ["unchanged"]),
    "unchanged": (BLENDED_DTYPES, [1, 3], [*ANY_TAPS, NEAREST], [((9, 70), (9, 70))], []),
    "careful": (["f2", "f4", "f8"], [1, 3, 5], ANY_TAPS, [ENLARGED, SHRUNK, HALVED], []),
    "in_place": (["u1", "u2", "f4"], [1, 3], [*ANY_TAPS, NEAREST], ANY_SHAPES, []),
    "staged": (BLENDED_DTYPES, [1, 3], [*ANY_TAPS, NEAREST], ANY_SHAPES, ["in_place"]),
    "direct": (BLENDED_DTYPES, [1, 3], [*ANY_TAPS, NEAREST], [ENLARGED, SHRUNK], []),
}
ROUTES = VECTOR_ROUTES | DRIVER_ROUTES


def steered(image, shape, force=(), avoid=(), **options):
    """Return the result and its routes. Another image goes first, so that no buffer holds the answer already."""
    named = [[f"resize.{route}" for route in routes] for routes in (force, avoid)]
    pyacl.resize(np.zeros_like(image), shape, layout="HWC", **options)
    return routes_of(lambda: pyacl.resize(image, shape, layout="HWC", **options), *named)


def test_every_route_is_tested():
    assert routes_named_in("resize") == {f"resize.{route}" for route in [*ROUTES, "turned", "argmax_blends"]}


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_gives_the_bytes_of_scalar_code_without_it(route):
    *choices, rivals = ROUTES[route]
    for dtype, channels, mode, (size, shape) in itertools.product(*choices):
        image = noise((*size, channels), dtype)
        pyacl.set_isa("scalar")
        expected, _ = steered(image, shape, avoid=[route], **mode)
        for isa in ISAS[route in VECTOR_ROUTES :]:
            pyacl.set_isa(isa)
            result, taken = steered(image, shape, [route], rivals, **mode)
            note = f"for {mode} from {image.shape}"
            assert f"resize.{route}" in taken, note
            assert_same(result, expected, note)


@pytest.mark.parametrize("route", VECTOR_ROUTES)
def test_a_route_reads_nothing_beyond_the_image(route):
    *choices, rivals = ROUTES[route]
    for dtype, channels, mode, (size, shape) in itertools.product(*choices):
        image = noise((2, size[1], channels), dtype)
        expected = pyacl.resize(image, (2, shape[1]), layout="HWC", **mode)
        for place, isa in itertools.product(PLACES[:2], ISAS):
            pyacl.set_isa(isa)
            assert_same(steered(guarded(image, place), (2, shape[1]), [route], rivals, **mode)[0], expected)


@pytest.mark.parametrize("interpolation", ["nearest", "label"])
def test_copied_pixels_of_any_length_are_not_read_beyond_the_image(interpolation):
    for channels, width, box in itertools.product(range(1, 51), [9, 40], [None, (20, 0, 0, 2)]):
        image, options = noise((2, 20, channels)), {"interpolation": interpolation, "layout": "HWC", "box": box}
        between_guards(pyacl.resize, image, (3, width), places=["end"], **options)


@each_mode
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "f4", "f8"])
def test_any_order_in_memory_gives_the_same_bytes(mode, dtype):
    image = noise((70, 150, 3), dtype)
    views = [np.asfortranarray(image), image.astype(image.dtype.newbyteorder()), np.repeat(image, 2, axis=1)[:, ::2]]
    views += [np.flip(np.flip(image, axes).copy(), axes) for axes in [0, 1, 2, (1, 2), (0, 1, 2)]]
    fmt = pyacl.TensorFormat(channels=(2, 0), scale=0.5)
    for shape in [(70, 150), (35, 75), (31, 66), (5, 9), (80, 170)]:
        expected = pyacl.resize(image, shape, **mode)
        for view in views:
            assert_same(pyacl.resize(view, shape, **mode), expected)
            assert_same(pyacl.resize(view, shape, to=fmt, **mode), pyacl.to_tensor(expected, fmt))


@each_mode
@pytest.mark.parametrize("axes", [1, 2, (1, 2)], ids=str)
def test_a_flipped_view_is_turned_round_and_read_in_place(mode, axes):
    for channels, (size, shape) in itertools.product((2, 3, 4), [ENLARGED, SHRUNK, HALVED]):
        view = np.flip(noise((*size, channels)), axes)
        expected = pyacl.resize(view.copy(), shape, **mode)
        for isa in ISAS:
            pyacl.set_isa(isa)
            result, taken = steered(view, shape, ["turned"], **mode)
            assert {"resize.turned", "resize.in_place"} <= taken
            assert_same(result, expected)
        flipped = lambda image, axes=axes, shape=shape, **options: pyacl.resize(np.flip(image, axes), shape, **options)
        between_guards(flipped, np.flip(view, axes), expected=expected, **mode)


@each_mode
def test_only_a_whole_image_at_its_own_size_is_left_unchanged(mode):
    batch = noise((2, 9, 70, 3))
    for box, expected in [((0, 0, 70, 9), batch), ((70, 0, 0, 9), batch[:, :, ::-1]), ((0, 9, 70, 0), batch[:, ::-1])]:
        out = np.zeros_like(batch, order="F")
        _, taken = routes_of(lambda box=box, out=out: pyacl.resize(batch, (9, 70), box=box, out=out, **mode))
        assert ("resize.unchanged" in taken) == (expected is batch)
        assert_same(out, expected)
    expected = batch[:, ::-1].copy()
    assert_same(pyacl.resize(batch[:, ::-1], (9, 70), out=batch, **mode), expected)


def with_holes(shape, dtype, values, share):
    image, rng = noise(shape, dtype), np.random.default_rng(5)
    holes = rng.random(shape) < share
    image[holes] = rng.choice(values, holes.sum())
    return image


@each_filter
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("values", [[np.nan], [np.inf], [np.nan, np.inf, -np.inf]], ids=str)
def test_values_that_are_not_finite_reach_just_the_outputs_that_weigh_them(mode, dtype, values):
    for channels, share, (size, shape) in zip(
        itertools.cycle([1, 3, 5, 1]),
        itertools.cycle([0.002, 0.05, 0.5]),
        2 * [*ANY_SHAPES, HALVED, ((30, 90), (10, 30)), ((400, 5), (2, 5)), ((5, 700), (5, 2))],
    ):
        image = with_holes((*size, channels), dtype, values, share)
        assert_either_order(everywhere(pyacl.resize, image, shape, layout="HWC", **mode), image, **mode)


@pytest.mark.parametrize("shape", [(150, 290), (100, 200), (330, 500)], ids=str)
def test_only_infinities_call_for_care_and_it_changes_no_other_result(shape):
    image = with_holes((200, 400, 1), "f4", [np.nan], 0.05)
    clean, taken = steered(image, shape, antialias=False)
    assert "resize.careful" not in taken
    image[120:124, 200:204] = np.inf
    fmt = pyacl.TensorFormat(layout="HWC")
    result, taken = steered(image, shape, antialias=False)
    assert "resize.careful" in taken and np.isinf(result).any()
    everywhere(pyacl.resize, image, shape, antialias=False, to=fmt, expected=result, threads=True)
    assert_either_order(result, image, antialias=False)
    assert_same(result[:, : shape[1] // 3], clean[:, : shape[1] // 3], any_nan=True)


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8"])
def test_three_planes_at_once_equal_three_taken_singly(dtype):
    for width, (channels, picks) in itertools.product(
        (1, 9, 23, 40, 131), [(1, (0, 0, 0)), (2, (1, 0, 1)), (3, (2, 1, 0)), (4, (3, 0, 2))]
    ):
        image = noise((5, width + 1, channels))
        options = {"dtype": dtype, "mean": (1, 2, 3), "std": (0.9, 1.1, 7)}
        fmt = pyacl.TensorFormat(channels=picks, **options)
        for view in (image, image[:, :-1], image[..., ::-1]):
            planes = np.ascontiguousarray(view[..., list(picks)].transpose(2, 0, 1))
            expected = pyacl.to_tensor(planes, pyacl.TensorFormat(**options), layout="CHW")
            everywhere(pyacl.to_tensor, view, fmt, expected=expected)
        between_guards(pyacl.to_tensor, image, fmt)
