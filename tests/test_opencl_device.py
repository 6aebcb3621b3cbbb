"""pyacl.opencl's arrays, queues, programs and errors."""

import doctest
import inspect
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.arrays import byte_swapped, laid_out, noise, views
from support.checks import assert_refused, assert_same
from support.geometry import scattered_maps, turn
from support.opencl import cl, cl_array, opencl, queue, to_device
from support.processes import HANG_SECONDS, posix_only, printed_by, python

import pyacl

pytestmark = [pytest.mark.opencl, pytest.mark.slow]

SIZE = (24, 36)
IMAGE, TURN = noise((*SIZE, 3)), turn(SIZE, SIZE)
CROP = np.s_[1:-2, 3:-2]


def warped(image=IMAGE, **options):
    return opencl.warp_affine(image, TURN, **options)


class TestHostArrays:
    def test_any_strides_and_byte_order(self):
        image = noise(SIZE, "f4")
        expected = warped(image)
        for view in (*views(image), byte_swapped(image)):
            assert_same(warped(view), expected)

    def test_out(self):
        expected = warped(shape=(8, 12))
        for out in (np.empty_like(expected), laid_out(expected * 0, steps=(2, -1, 1))):
            for image in (IMAGE, to_device(IMAGE)):
                out[...] = 0
                assert warped(image, out=out) is out
                assert_same(out.copy(), expected)

    def test_out_may_be_the_source(self):
        image = IMAGE.copy()
        assert_same(warped(image, out=image), warped())

    def test_a_torch_tensor_as_out(self):
        out = pytest.importorskip("torch").from_numpy(IMAGE * 0)
        version = out._version
        assert warped(out=out) is out
        assert_same(out.numpy(), warped())
        assert out._version > version

    def test_out_in_the_other_byte_order(self):
        image = noise(SIZE, "f4")
        for out in (byte_swapped(image), laid_out(byte_swapped(image), steps=(2, -1))):
            assert warped(image, out=out) is out
            assert_same(out.astype("f4"), warped(image))

    def test_pillow_modes(self):
        image = pytest.importorskip("PIL.Image").fromarray(IMAGE)
        assert_refused(ValueError, "'P' convert", warped, image.convert("P"))
        with pytest.warns(UserWarning, match="'YCbCr'") as caught:
            warped(image.convert("YCbCr"), to=pyacl.TensorFormat())
        assert caught[0].filename == __file__

    def test_empty_results(self):
        for image in (IMAGE, to_device(IMAGE)):
            assert warped(image, shape=(0, 5)).shape == (0, 5, 3)
        assert warped(np.zeros((0, 4, 4, 3), "u1")).shape == (0, 4, 4, 3)
        assert opencl.warp_affine(IMAGE, np.zeros((0, 2, 3))).shape == (0, *IMAGE.shape)


class TestDeviceArrays:
    def test_they_stay_on_the_device(self, monkeypatch):
        maps = scattered_maps(SIZE, SIZE)
        expected = warped(), opencl.remap(IMAGE, *maps)
        image, *maps = map(to_device, (IMAGE, *maps))
        with monkeypatch.context() as patch:
            patch.delattr(cl, "enqueue_copy")
            results = warped(image), opencl.remap(image, *maps)
        for result, wanted in zip(results, expected, strict=True):
            assert isinstance(result, cl_array.Array) and result.queue == queue
            assert_same(result.get(), wanted)

    @pytest.mark.oclgrind
    @pytest.mark.parametrize("index", [CROP, np.s_[::-1, ::-2, ::-1]])
    def test_views(self, index):
        image = noise((*SIZE, 4))
        expected, canvas = warped(image[index]), to_device(image * 0)
        out = canvas[index]
        assert warped(to_device(image)[index], out=out) is out
        wanted = image * 0
        wanted[index] = expected
        assert_same(canvas.get(), wanted)

    def test_a_slot_of_a_batch_as_out(self):
        fmt, batch = pyacl.TensorFormat(), to_device(np.zeros((2, 3, *SIZE), "f4"))
        warped(to_device(IMAGE), to=fmt, out=batch[1])
        assert_same(batch.get(), np.concatenate([np.zeros((1, 3, *SIZE), "f4"), warped(to=fmt)]))

    def test_out_may_overlap_the_source_or_a_map(self):
        image = noise((600, 700), "f4")
        x, y = scattered_maps((400, 700), (400, 700))
        expected = opencl.remap(image[100:500], x, y)
        whole, map_x = to_device(image), to_device(x)
        assert_same(opencl.remap(whole[100:500], x, y, out=whole[:400]).get(), expected)
        assert_same(opencl.remap(image[100:500], map_x[::-1], y[::-1], out=map_x).get(), expected[::-1].copy())
        whole = to_device(image)
        part = cl_array.Array(queue, (400, 700), "f4", data=whole.base_data.get_sub_region(0, x.nbytes))
        assert_same(opencl.remap(whole[100:500], x, y, out=part).get(), expected)

    def test_a_memory_pool_serves_the_result(self):
        pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
        image = cl_array.to_device(queue, IMAGE, allocator=pool)
        result = warped(image)
        assert pool.active_blocks == 2
        assert_same(warped(image, out=image).get(), result.get())

    def test_work_on_another_queue_is_waited_for(self):
        image, other, gate = to_device(IMAGE * 0), cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
        expected, later = warped(), to_device(IMAGE)
        image.add_event(cl.enqueue_copy(queue, image.data, later.data, wait_for=[gate]))
        result = warped(image, queue=other)
        gate.set_status(cl.command_execution_status.COMPLETE)
        queue.flush()
        assert result.queue == other
        assert_same(result.get(), expected)

    @pytest.mark.huge
    def test_a_pixel_past_byte_two_to_the_31(self):
        if queue.device.max_mem_alloc_size < 27 * 10**8:
            pytest.skip("the device's buffers are too small")
        image = cl_array.empty(queue, (30_000, 30_000, 3), "u1")
        image[29_999, 29_998].set(np.array([7, 8, 9], "u1"))
        result = opencl.remap(image, [[29_998]], [[29_999]], interpolation="nearest")
        assert result.get().tolist() == [[[7, 8, 9]]]


class TestQueues:
    def test_no_upload_waits_for_the_queue(self):
        matrices, maps = np.array([TURN, np.eye(3)]), scattered_maps(SIZE, SIZE)
        calls = (lambda src: opencl.warp_affine(src, matrices), lambda src: opencl.remap(src, *maps))
        expected, image, gate = [call(IMAGE) for call in calls], to_device(IMAGE), cl.UserEvent(queue.context)
        cl.enqueue_barrier(queue, wait_for=[gate])
        with ThreadPoolExecutor(1) as thread:
            try:
                results = list(thread.map(lambda call: call(image), calls, timeout=HANG_SECONDS))
            finally:
                gate.set_status(cl.command_execution_status.COMPLETE)
        for result, wanted in zip(results, expected, strict=True):
            assert_same(result.get(), wanted)

    def test_each_is_flushed_before_another_may_wait_for_it(self, monkeypatch):
        other, flushed, flush = cl.CommandQueue(queue.context), [], cl.CommandQueue.flush
        image, later = to_device(IMAGE * 0), to_device(IMAGE)
        image.add_event(cl.enqueue_copy(queue, image.data, later.data))
        monkeypatch.setattr(cl.CommandQueue, "flush", lambda self: flushed.append(self) or flush(self))
        result = warped(image, queue=other)
        assert flushed == [queue, other]
        assert_same(result.get(), warped())


@pytest.mark.parametrize("limit", [100, 1])
def test_groups_fit_the_kernels_own_limit(monkeypatch, limit):
    expected, groups, enqueue = warped(), [], cl.enqueue_nd_range_kernel

    def recording(queue, kernel, size, group, **options):
        groups.append(group)
        return enqueue(queue, kernel, size, group, **options)

    monkeypatch.setattr(cl.Kernel, "get_work_group_info", lambda *_: limit)
    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", recording)
    assert_same(warped(), expected)
    assert limit // 2 < np.prod(groups) <= limit


def test_a_build_log_is_no_warning(monkeypatch):
    build, logs = cl.Program.build, []

    def talkative(*arguments):
        logs.append("sample is a kernel, and may be inlined")
        cl.compiler_output(logs[-1])
        return build(*arguments)

    monkeypatch.setattr(cl.Program, "build", talkative)
    with warnings.catch_warnings(action="error", category=cl.CompilerWarning):
        warped(queue=cl.CommandQueue(cl.Context([queue.device])))
    assert logs


def test_new_values_build_no_new_program(monkeypatch):
    warped(to=pyacl.TensorFormat())
    monkeypatch.delattr(cl, "Program")
    for i, border in enumerate(("edge", "wrap", "constant")):
        fmt = pyacl.TensorFormat(scale=i + 1, mean=i, channels=(i, 1, 0))
        result = opencl.warp_affine(IMAGE[i:], TURN @ TURN, shape=(7 + i, 8), border=border, fill=i, to=fmt)
        assert result.shape == (1, 3, 7 + i, 8)


def test_threads_share_a_kernel():
    def shifted(step):
        return opencl.warp_affine(IMAGE, [[1, 0, step], [0, 1, 0]], border="wrap")

    with ThreadPoolExecutor(8) as threads:
        for step, result in enumerate(threads.map(shifted, range(200))):
            assert_same(result, np.roll(IMAGE, step, 1))


@pytest.mark.parametrize(
    ("error", "words", "options"),
    [
        (ValueError, "cubic nearest linear", {"interpolation": "cubic"}),
        (ValueError, "transparent wrap", {"border": "transparent"}),
        (ValueError, "uint16 uint8 float32", {"src": IMAGE.astype("u2"), "out": None}),
        (ValueError, "src 4 channels", {"src": np.zeros((5, 5, 5), "u1"), "layout": "HWC", "out": None}),
        (ValueError, "result 4 channels", {"to": pyacl.TensorFormat(channels=(0,) * 5), "out": None}),
        (ValueError, "result axis", {"shape": (1, 2**29 + 1), "out": None}),
        (ValueError, "result bytes at most", {"shape": (10**6, 10**6), "out": None}),
        (ValueError, "singular", {"matrix": np.zeros((2, 3))}),
        (ValueError, "fill 255", {"fill": -1}),
        (ValueError, "layout", {"src": np.zeros((3, 9, 9), "u1")}),
        (ValueError, "pixel", {"src": IMAGE[:0]}),
        (ValueError, "out shape", {"shape": (3, 3)}),
        (TypeError, "out dtype", {"out": IMAGE.astype("f4")}),
        (TypeError, "out list", {"out": IMAGE.tolist()}),
        (TypeError, "masked", {"src": np.ma.array(IMAGE)}),
        (TypeError, "masked", {"src": list(np.ma.array(IMAGE))}),
        (ValueError, "fill range", {"src": IMAGE.astype("f4"), "fill": 1e39, "out": None}),
        (TypeError, "queue CommandQueue", {"queue": "gpu"}),
    ],
)
def test_bad_input(error, words, options):
    assert_refused(error, words, opencl.warp_affine, **{"src": IMAGE, "matrix": TURN, "out": IMAGE.copy()} | options)


def test_a_source_beyond_the_devices_limit():
    rows = queue.device.max_mem_alloc_size // 2**20 + 1
    image = np.lib.stride_tricks.sliding_window_view(np.zeros(2**20 + rows - 1, "u1"), 2**20)
    assert_refused(ValueError, "src bytes at most", warped, image, shape=(2, 2))


def test_bad_device_arrays():
    image, x = to_device(IMAGE), to_device(np.zeros(SIZE, "f4"))
    elsewhere = cl.CommandQueue(cl.Context([queue.device]))
    read_only = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY, IMAGE.nbytes)
    assert_refused(ValueError, "src context", warped, image, queue=elsewhere)
    assert_refused(ValueError, "src queue", warped, image.with_queue(None))
    assert_refused(ValueError, "out shape", warped, image, shape=(2, 2), out=image)
    assert_refused(ValueError, "read-only", warped, out=cl_array.Array(queue, IMAGE.shape, "u1", data=read_only))
    assert_refused(ValueError, "apart", warped, x, out=cl_array.Array(queue, SIZE, "f4", data=x.data, strides=(4, 4)))
    assert_refused(ValueError, "misaligned", warped, cl_array.Array(queue, (2, 2), "f4", data=x.data, offset=1))
    assert_refused(ValueError, "src buffer", warped, cl_array.Array(queue, (99, 99), "f4", data=x.data))
    assert_refused(ValueError, "broadcast", opencl.remap, image, x, x[1:])
    assert_refused(ValueError, "map_y uint64", opencl.remap, image, x, to_device(np.zeros(SIZE, "u8")))
    assert_refused(TypeError, "matrix host", opencl.warp_affine, image, to_device(TURN))


def test_no_platform(tmp_path):
    script = "import numpy as np, pyacl.opencl; pyacl.opencl.warp_affine(np.zeros((2, 2), 'u1'), np.eye(3))"
    for settings in ({"OCL_ICD_VENDORS": str(tmp_path), "PYOPENCL_CTX": "absent"}, {"PYOPENCL_CTX": "0:absent"}):
        error = python("-c", script, **settings).stderr.splitlines()[-1]
        assert error.startswith("ValueError") and "no OpenCL platform with a device" in error


def test_a_missing_extra_names_the_install_command():
    done = python("-c", "import sys; sys.modules['pyopencl'] = None; import pyacl.opencl")
    assert "ImportError" in done.stderr
    assert 'pip install ".[opencl]"' in done.stderr


@posix_only
def test_a_forked_child_gets_an_error_instead_of_a_hang():
    script = """
        import os, numpy as np, pyacl.opencl
        pyacl.opencl.warp_affine(np.zeros((2, 2), "u1"), np.eye(3))
        if os.fork() == 0:
            try:
                pyacl.opencl.warp_affine(np.zeros((2, 2), "u1"), np.eye(3))
            except ValueError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """
    assert "'spawn'" in printed_by(script)


@pytest.mark.parametrize("name", opencl.__all__)
def test_signatures_are_those_of_the_cpu_with_a_queue(name):
    def described(module):
        return [(p.name, p.kind, p.default) for p in inspect.signature(getattr(module, name)).parameters.values()]

    assert described(opencl) == [*described(pyacl), ("queue", inspect.Parameter.KEYWORD_ONLY, None)]


def test_docstring_examples():
    failed, attempted = doctest.testmod(opencl, extraglobs={"np": np})
    assert attempted and not failed
