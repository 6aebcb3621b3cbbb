"""The examples, the snippets and links of the docs, and the scripts that write parts of them."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support.processes import python

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
SNIPPET = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
OPTIONAL = re.compile(
    r"(PIL|av|cv2|dask|distributed|matplotlib|nibabel|onnx\w*|pyopencl|scipy|skimage|torch|tqdm|transformers|zarr)\b"
)
EXAMPLES_THAT_DOWNLOAD = ("classify",)
EXAMPLES_PRINT = {
    "calibrated_camera": r"30 frames of 1280x720, [\d.]+ ms each.*\n.*calibrated_camera.png",
    "classify": r"(?s)chelsea +pyacl: (\w+ cat|tabby) .* transformers: \1 .*differ by at most 0\.",
    "dataloader": r"(images \(4, 3, 224, 224\), masks \(4, 224, 224\), keypoints \(4, 3, 2\)\n){4}.*dataloader.png",
    "quickstart": r"(?s)NHWC to NCHW.*x +0\n.*model input \(1, 3, 427, 640\) float32\n.*quickstart.png",
    "reslice_scan": r"\(128, 96, 24\) at 2 x 2 x 2.2 mm -> \(400, 309, 130\) .*\n.*reslice_scan.png",
    "rotate_zarr": r"\(6000, 6000\) -> .* \(8197, 8197\)",
    "video": r"(?s)20 frames of yuv420p.*\nletterbox .*x +0\.\d+\nundistort .*x +0\.\d+\n.*video.png",
    "volume_pyramid": r"(?s)level 2: \(101, 101, 101\).*no worker used more than \d{2,3} MiB",
}


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def text_of(page):
    return page.read_text("utf-8")


def run_script(script, *arguments):
    done = python(ROOT / script, *arguments, PYTHONUTF8="1")
    if done.returncode and (missing := re.search(f"No module named '{OPTIONAL.pattern}", done.stderr)):
        pytest.skip(f"needs {missing[1]}")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if SNIPPET.search(text_of(page))], ids=name_of)
def test_snippets(page):
    """A page's snippets run in order and share their names. One that lacks a package does not stop the others."""
    text, names, missing = text_of(page), {"__name__": "snippet"}, []
    for snippet in SNIPPET.finditer(text):
        at_its_line = "\n" * text.count("\n", 0, snippet.start(1)) + snippet[1]
        try:
            exec(compile(at_its_line, page, "exec"), names)  # noqa: S102
        except ImportError as error:
            if not OPTIONAL.match(error.name or ""):
                raise
            missing.append(error.name)
        except ValueError as error:
            if "no OpenCL platform" not in str(error):
                raise
            missing.append("an OpenCL platform")
        except NameError:
            if not missing:  # else the name is one that a skipped snippet defines
                raise
    if missing:
        pytest.skip(f"some snippets need {', '.join(dict.fromkeys(missing))}")


@pytest.mark.slow
@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=name_of)
def test_example(example):
    """It says what it did, and any picture that it names is there and not blank."""
    if example.stem in EXAMPLES_THAT_DOWNLOAD and not os.environ.get("PYACL_TEST_DOWNLOADS"):
        pytest.skip("downloads a model; set PYACL_TEST_DOWNLOADS=1")
    printed = run_script(example)
    assert re.search(EXAMPLES_PRINT[example.stem], printed), printed
    for name in re.findall(r"\S+\.png", printed):
        with pytest.importorskip("PIL.Image").open(name) as picture:
            assert len(set(picture.convert("L").tobytes())) > 50


@pytest.mark.slow
def test_quickstart_takes_a_photograph():
    image = pytest.importorskip("PIL.Image")
    image.new("L", (50, 30), 200).save("grey.jpg")
    assert "(1, 3, 30, 50) float32" in run_script("examples/quickstart.py", "grey.jpg")
    with image.open("quickstart.png") as picture:
        assert picture.getpixel((picture.width - 25, 15)) == (200, 200, 200)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_paths_exist(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for path in re.findall(r"`((?:benchmarks|csrc|docs|examples|pyacl|tests)/[a-z0-9_/.]*)`", text_of(page)):
        assert (ROOT / path).exists(), path


@pytest.mark.slow
def test_api_reference_is_current():
    run_script("docs/scripts/write_api.py", "api.md")
    assert text_of(Path("api.md")) == text_of(ROOT / "docs/api.md"), "run docs/scripts/write_api.py"


@pytest.mark.slow
def test_pictures_can_be_drawn():
    run_script("docs/scripts/draw_pictures.py", ".")
    shown = re.findall(r"\(images/(.+?)\)", text_of(ROOT / "docs/geometry.md"))
    assert sorted(path.name for path in Path().iterdir()) == sorted(shown)


@pytest.mark.slow
def test_benchmarks_run():
    printed = run_script("benchmarks/run.py", "small", "--rounds", "1", "--json", "figures.json")
    results = json.loads(text_of(Path("figures.json")))["results"]
    assert results and all(result["name"] in printed for result in results)
    assert Path("benchmark.png").exists()


@pytest.mark.slow
def test_figures_are_published(monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from results import Result
    from update_docs import Run, publish

    Path("docs/images").mkdir(parents=True)
    for page in ("README.md", "docs/performance.md"):
        shutil.copy(ROOT / page, page)
    seconds = {"won": 0.25e-3, "tied": 1.02e-3, "lost": 2.04e-3}
    results = [Result("warp", name, time, "Peer (a way)", 1e-3, None) for name, time in seconds.items()]
    publish([Run("AVX-512", "a CPU", "pyacl 9, Peer 1", results), Run("AVX2", "a CPU", "", results[:1])], Path())

    readme, page = (re.sub(" +", " ", text_of(Path(name))) for name in ("README.md", "docs/performance.md"))
    assert "| 1.2x | 0.5x to 4.0x |" in readme and "pyacl 9 on a CPU" in readme
    assert "wins 1, ties 1 and loses 1" in readme
    assert "| won | 250 µs | Peer | 4.0x | | 250 µs | 4.0x |" in page and "| lost | 2 ms | Peer | 0.5x | | | |" in page
    assert "| lost | AVX-512 | Peer | 0.5x |" in page and "| tied | AVX-512" not in page
    assert Path("docs/images/benchmark.png").exists()


@pytest.mark.slow
def test_sweep_runs():
    assert re.search(r"\| all +\| +20 \|", run_script("benchmarks/sweep.py", "--jobs", "20"))
