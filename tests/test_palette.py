import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.PngImagePlugin import putchunk
from sklearn.datasets import load_sample_image

from whichk.cli import main
from whichk.palette import BUDGET, from_oklab, quantise, to_oklab

PHOTO = load_sample_image("flower.jpg")[::5, ::5]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("photo.png")

    def call(line, code=0):
        with pytest.raises(SystemExit) as stop:
            main(["palette", *line.split()])
        printed = capsys.readouterr()
        assert stop.value.code == code, printed.err
        return printed.err if code else printed.out

    return call


def pixels(path, mode="RGB"):
    with Image.open(path) as image:
        return np.asarray(image.convert(mode))


def test_oklab_has_its_published_values_and_comes_back():
    white_and_red = np.array([[255, 255, 255], [255, 0, 0]])
    np.testing.assert_allclose(to_oklab(white_and_red), [[100, 0, 0], [62.796, 22.486, 12.585]], atol=1e-3)
    colours = np.random.default_rng(0).integers(256, size=(5000, 3))
    np.testing.assert_array_equal(from_oklab(to_oklab(colours)), colours)


def test_the_printed_palette_is_that_of_the_image_and_meets_the_budget(run):
    answer = json.loads(run("photo.png --out out.png --json"))
    written = pixels("out.png").reshape(-1, 3)
    colours, counts = np.unique(written, axis=0, return_counts=True)
    shares = {
        "#" + colour.tobytes().hex(): n / len(written) for colour, n in zip(colours, counts, strict=True)
    }
    assert dict(zip(answer["colours"], answer["shares"], strict=True)) == pytest.approx(shares)
    assert (
        answer["shares"] == sorted(answer["shares"], reverse=True) and 16 < answer["k"] == len(colours) < 64
    )
    error = np.sqrt(((to_oklab(written) - to_oklab(PHOTO.reshape(-1, 3))) ** 2).sum(axis=1).mean())
    assert answer["error"] == pytest.approx(error) and 0.9 * BUDGET < error <= BUDGET


def test_the_other_ways_to_choose(run):
    screen = run("photo.png -k 5")
    assert screen.startswith("5 colours") and screen.count("#") == 5 and "\x1b" not in screen
    assert 4 <= json.loads(run("photo.png --elbow --json"))["k"] <= 10
    assert 3 < json.loads(run("photo.png --error 4 --json"))["error"] <= 4
    assert "does not bring the error within" in run("photo.png --max-k 3")


def test_a_drawing_keeps_its_rarest_colour(run):
    drawing = np.full((80, 80, 3), 255, np.uint8)
    drawing[:40], drawing[0, 0] = (10, 20, 200), (250, 0, 0)
    Image.fromarray(drawing).save("drawing.png")
    run("drawing.png --out out.png")
    np.testing.assert_array_equal(pixels("out.png"), drawing)


@pytest.mark.parametrize("suffix", ["png", "webp", "tiff"])
@pytest.mark.parametrize("levels", [[0, 255], range(256)], ids=["cut out", "soft"])
def test_opacity_is_kept_and_hidden_pixels_have_no_say(run, levels, suffix):
    alpha = np.random.default_rng(0).choice(levels, PHOTO.shape[:2]).astype(np.uint8)
    Image.fromarray(np.dstack([np.where(alpha[..., None], PHOTO, np.uint8([0, 0, 255])), alpha])).save(
        "a.png"
    )
    colours = json.loads(run(f"a.png --out out.{suffix} -k 8 --json"))["colours"]
    written = pixels(f"out.{suffix}", "RGBA")
    np.testing.assert_array_equal(written[..., 3], alpha)
    assert {"#" + colour.tobytes().hex() for colour in written[alpha > 0][:, :3]} == set(colours)
    assert "#0000ff" not in colours


def test_a_turned_photograph_comes_out_upright_with_its_profile_and_no_other_tags(run):
    tags = Image.Exif()
    tags.update({274: 6, 315: "the photographer"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(PHOTO).save("turned.jpg", exif=tags, icc_profile=profile, quality=95)
    run("turned.jpg --out out.png")
    assert np.abs(pixels("out.png") - np.rot90(PHOTO, -1).astype(int)).mean() < 8
    with Image.open("out.png") as written:
        assert not written.getexif() and written.info["icc_profile"] == profile


def test_sixteen_bits_are_scaled_not_clipped(run):
    Image.fromarray(np.uint16([[0, 128 * 257, 128 * 257, 65535]])).save("deep.png")
    assert quantise("deep.png").codes == ["#808080", "#000000", "#ffffff"]


@pytest.mark.parametrize("most", [1023, 65535])
@pytest.mark.parametrize("plain", [False, True])
def test_a_pgm_is_scaled_by_its_own_maximum(run, most, plain):
    levels = np.array([0, most // 5, most // 5, most], ">u2")
    body = " ".join(map(str, levels)).encode() if plain else levels.tobytes()
    Path("deep.pgm").write_bytes(f"P{2 if plain else 5} 4 1 {most}\n".encode() + body)
    assert quantise("deep.pgm").codes == ["#333333", "#000000", "#ffffff"]


def write_png(path, samples, depth, key=None):
    """One row of pixels, in the layouts that Pillow cannot write."""
    bits = "".join(f"{sample:0{depth}b}" for sample in samples.ravel())
    kind = {1: 0, 2: 4, 3: 2, 4: 6}[samples.shape[1]]
    with Path(path).open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        putchunk(file, b"IHDR", struct.pack(">IIBBBBB", len(samples), 1, depth, kind, 0, 0, 0))
        if key is not None:
            putchunk(file, b"tRNS", key.astype(">u2").tobytes())
        putchunk(file, b"IDAT", zlib.compress(int(bits, 2).to_bytes(1 + len(bits) // 8)))
        putchunk(file, b"IEND", b"")


@pytest.mark.parametrize(("depth", "channels"), [(2, 1), (4, 1), (8, 1), (16, 1), (8, 3), (16, 3)])
def test_only_the_transparent_colour_of_a_png_is_transparent(run, depth, channels):
    most = 2**depth - 1
    for key in (0, most // 3 + 1, most):
        samples = np.repeat([[key], [key ^ 1], [most - key], [key]], channels, axis=1)
        write_png("keyed.png", samples, depth, samples[0])
        run("keyed.png --out out.png")
        written = pixels("out.png", "RGBA")[0]
        assert written[:, 3].tolist() == [0, 255, 255, 0]
        assert written[1:3, 0] == pytest.approx(255 * samples[1:3, 0] / most, abs=1)


@pytest.mark.parametrize("channels", [2, 4])
def test_sixteen_bits_of_opacity_are_kept(run, channels):
    write_png("soft.png", np.repeat([[0], [100 * 257], [65535]], channels, axis=1), 16)
    assert np.asarray(quantise("soft.png").image.convert("RGBA"))[0, :, 3].tolist() == [0, 100, 255]


def test_bad_input_is_refused_and_nothing_is_lost(run):
    before = Path("photo.png").read_bytes()
    Path("text.png").write_text("a,b")
    Path("cut.png").write_bytes(before[:2000])
    Image.new("RGBA", (3, 3)).save("clear.png")
    cases = {
        "photo.png --out photo.png": "is an input",
        "photo.png --out out.jpg": "use .png",
        "photo.png -k 3 --elbow": "Give one of them",
        "text.png": "not an image",
        "cut.png": "truncated",
        "absent.png": "No such file",
        "clear.png": "wholly transparent",
    }
    assert all(message in run(line, 2) for line, message in cases.items())
    assert Path("photo.png").read_bytes() == before
