"""The skin model's npm package gives Python's answers, in Chromium."""

import base64
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import toolkit
from tests.apps.photos import answer, clip, sheet_photos, turned, whole_photos
from tests.photos.test_formats import encoded
from tests.web.conftest import png, text
from toolkit.data.ranking import rank
from toolkit.data.shades import Shades
from toolkit.domain.bar import colour_bar
from toolkit.domain.colour import lab_to_srgb, sigma_along
from toolkit.domain.reference_contract import PAPER_LAB
from toolkit.photos.advice import Advice
from toolkit.photos.align import align
from toolkit.photos.decode import decode_photo
from toolkit.photos.errors import Refusal
from toolkit.photos.face import Face
from toolkit.photos.finder import Finder
from toolkit.photos.finding import Found
from toolkit.predict.prediction import Prediction
from toolkit.predict.session import MAX_FRAMES, Session
from toolkit.sdk.web_package import listed, write_web_package
from toolkit_export.bindings.web import static_files
from toolkit_export.run.web.runtime import files_below

pytestmark = pytest.mark.web

EYES = (122.5, 151), (203, 148.25)  # in the photo "head"
START = """async () => {
  Object.assign(window, await import("./index.js"));
  window.skinTone = await SkinTone.load();
  window.blob = (text) => new Blob([Uint8Array.fromBase64(text)]);
  window.told = (result) => result.refusal ? { reason: result.refusal.reason } : {
    eyes: [result.eyes.left, result.eyes.right].map(({ x, y }) => [x, y]),
    faces_found: result.facesFound,
    lab: [result.lab.l, result.lab.a, result.lab.b],
    advice: result.advice.map(({ reason }) => reason),
    ranking: skinTone.rank(result, Bundled.shades).matches.map(({ index }) => index),
  };
}"""


@pytest.fixture(scope="module")
def page(bundle, serve, chromium):
    with chromium.new_page() as page:
        page.goto(serve(static_files(bundle) | {"index.html": b""}))
        page.evaluate(START)
        yield page


def estimate(page, content, *eyes, reference=None, whole=False):
    """The page's answer in the form of Python's `answer`, or whole."""
    given = dict(zip(("left", "right"), ({"x": x, "y": y} for x, y in eyes), strict=False))
    script = """([file, eyes, reference, whole]) => skinTone
      .estimate(blob(file), eyes ?? undefined, reference ?? undefined)
      .then((result) => (whole ? result : told(result)), String)"""
    return page.evaluate(script, [text(content), given or None, marked(reference), whole])


def assert_same(actual, expected):
    assert actual.keys() == expected.keys(), actual
    for key, value in expected.items():
        if key in ("eyes", "lab"):
            np.testing.assert_allclose(actual[key], value, atol=0.01)
        else:
            assert actual[key] == value


def finding_as(told, model):
    faces = [Found(Face(*map(tuple, told["eyes"])))] * told["faces_found"]
    finder = SimpleNamespace(find=lambda *_: faces, quality=model.finder.quality, model=None)
    return replace(model, finder=finder)


def assert_pythons(actual, model, pixels):
    """The two runtimes round the int8 finder apart, so the rest is compared at the page's eyes."""
    expected = answer(model, pixels)
    if "eyes" in expected and "eyes" in actual:
        assert np.linalg.norm(np.subtract(actual["eyes"], expected["eyes"]), axis=1).max() < 0.5
        assert np.linalg.norm(np.subtract(actual["lab"], expected["lab"])) < 1
        expected = answer(finding_as(expected | {"eyes": actual["eyes"]}, model), pixels)
    assert_same(actual, expected)


def test_whole_photos_give_pythons_eyes_colour_advice_and_ranking(page, model, subtests):
    for name, pixels in whole_photos().items():
        with subtests.test(name):
            assert_pythons(estimate(page, png(pixels)), model, pixels)


@pytest.mark.parametrize(
    "name", ["turned-3", "tilted", "two-faces", "company", "far", "masked", "room"]
)
def test_with_pythons_network_the_search_shows_the_same_views_and_ends_exactly_alike(
    name, page, model
):
    pixels, views, replies = whole_photos()[name], [], []

    def graph(view):
        outputs = model.finder.graph(view)
        views.append(view.ravel())
        replies.append({key: values.squeeze().tolist() for key, values in outputs.items()})
        return outputs

    expected = Finder(graph=graph).find(pixels)
    script = """async ([file, replies]) => {
      const { findFaces } = await import("./skin/finding.js");
      const views = [];
      const faces = await findFaces(await readPicture(blob(file)), async ({ image }) => {
        const reply = replies[views.push(image.toBase64()) - 1];
        return { ...reply, proposals: Float32Array.from(reply.proposals) };
      });
      const flat = ({ eyes: { left: l, right: r }, covered }) => [l.x, l.y, r.x, r.y, covered];
      return [views, faces.map(flat)];
    }"""
    shown, faces = page.evaluate(script, [text(png(pixels)), replies])
    difference = np.int16([np.frombuffer(base64.b64decode(v), np.uint8) for v in shown]) - views
    assert np.abs(difference).max() <= 1 and np.mean(difference != 0) < 0.01
    rows = [(*one.face.left_eye, *one.face.right_eye, one.covered) for one in expected]
    np.testing.assert_allclose(np.float64(faces), rows, atol=1e-9)


def test_a_live_camera_is_followed_as_in_python_and_a_session_holds_one_person(page, model):
    script = """async ([file, reference]) => {
      const seen = await skinTone.follow(blob(file), reference ?? undefined);
      window.live ??= new Session();
      return seen.refusal ? [told(seen)] : [told(seen), seen.person, live.add(seen).frames];
    }"""
    model = replace(model)  # a copy has followed nobody
    for name, (pixels, known, right) in clip().items():
        actual, *notes = page.evaluate(script, [text(png(pixels)), marked(known)])
        expected = answer(model, pixels, reference=known, follows=True)
        if not notes:
            assert actual == {"reason": right}
            continue
        assert (notes[0], actual["faces_found"]) == right, name
        assert np.linalg.norm(np.subtract(actual["lab"], expected["lab"])) < 1, name
        at_its_eyes = answer(finding_as(actual, model), pixels, reference=known, follows=True)
        assert_same(actual | {"person": 1}, at_its_eyes)
    assert notes == [4, 1]


def test_given_eyes_give_pythons_answer_or_refusal(page, model):
    head, reasons = whole_photos()["head"], set()
    odd = ((160, 200), (160, 120)), ((-1, 150), (80, 150)), ((0.3, 0.4), (0.6, 0.4))
    for eyes in EYES, EYES[::-1], *odd:
        expected = answer(model, head, Face(*eyes))
        assert_same(estimate(page, png(head), *eyes), expected)
        reasons.add(expected.get("reason"))
    assert reasons >= {None, Refusal.EYE_OUTSIDE, Refusal.TOO_SMALL}
    assert "Give the eyes as" in estimate(page, png(head), (1, 2))


def marked(reference):
    if reference is None:
        return None
    rectangle = dict(zip(("x", "y", "width", "height"), reference.rectangle, strict=True))
    lab = dict(zip("lab", reference.lab, strict=True))
    return rectangle if reference.lab == PAPER_LAB else rectangle | {"lab": lab}


def test_a_known_surface_gives_pythons_answer_or_refusal(page, model, subtests):
    reasons = set()
    for name, (pixels, reference) in sheet_photos().items():
        actual = estimate(page, png(pixels), *EYES, reference=reference, whole=True)
        with subtests.test(name):
            try:
                expected = model.predict(pixels, Face(*EYES), reference=reference)
            except toolkit.RefusedError as error:
                reasons.add(error.reason)
                assert actual["refusal"] == {"reason": name, "message": error.reason.message}
            else:
                assert_same_colour(actual, expected, 0.05)
                assert (*actual["reference"]["lab"].values(),) == reference.lab
    assert reasons == {one for one in Refusal if one.startswith("reference_")}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"x": "1"}, "TypeError: Give the reference as"),
        ({"height": 0}, "RangeError: The reference is 20 x 0"),
        ({"lab": [50, 0, 0]}, "TypeError: Give the reference's lab"),
        ({"lab": {"l": 20, "a": 0, "b": 0}}, "RangeError: The reference's colour has L* 20"),
        ({"lab": {"l": 50, "a": 30, "b": 40}}, "chroma 50.0"),
    ],
)
def test_a_mistaken_reference_is_an_error(change, cause, page):
    script = "(given) => skinTone.estimate(new ImageData(9, 9), undefined, given).catch(String)"
    assert cause in page.evaluate(script, {"x": 0, "y": 0, "width": 20, "height": 20} | change)


def test_the_crop_and_its_advice_are_pythons(page, model):
    noise = np.random.default_rng(0).integers(0, 256, (500, 701, 3), dtype=np.uint8)
    head = whole_photos()["head"]
    sepia = head.mean(axis=2, keepdims=True) * (1, 0.86, 0.68)
    cases = [
        (noise, ((400.2, 300.7), (420.9, 296.1))),  # enlarged
        (noise, ((0, 3), (60, 0))),  # over a corner
        (noise, ((701, 500), (20, 440))),  # upside down, and past the densest sampling
        *((whole_photos()[name], EYES) for name in ("dark", "clipped", "grey")),
        *((np.uint8(sepia + kept * (head - sepia)), EYES) for kept in (0, 0.05, 0.1, 0.2, 0.4)),
    ]
    script = """async ([file, [[a, b], [c, d]]]) => {
      const { align } = await import("./skin/alignment.js");
      const eyes = { left: { x: a, y: b }, right: { x: c, y: d } };
      return align(await readPicture(blob(file)), eyes).toBase64();
    }"""
    advised, window = set(), tuple(slice(*ends) for ends in model.contract.metadata["window"])
    for pixels, eyes in cases:
        packed = page.evaluate(script, [text(png(pixels)), eyes])
        crop = np.frombuffer(base64.b64decode(packed), np.uint8).reshape(128, 128, 3)
        difference = crop[window].astype(int) - align(pixels, *eyes)[window]
        assert np.abs(difference).max() <= 1 and np.mean(difference != 0) < 0.01
        actual, expected = estimate(page, png(pixels), *eyes), answer(model, pixels, Face(*eyes))
        assert all(actual.get(key) == expected.get(key) for key in ("advice", "reason"))
        advised.update(actual.get("advice", [actual.get("reason")]))
    assert advised == {*Advice, "no_colour", "too_small"}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_honoured(orientation, page, model, clean):
    stored = Image.fromarray(turned(np.asarray(clean), {6: 8, 8: 6}.get(orientation, orientation)))
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = encoded(stored, exif=exif, quality=92)
    assert_pythons(estimate(page, file), model, decode_photo(file))


def test_images_canvases_and_frames_give_the_files_answer(page, clean):
    file = encoded(clean, "PNG")
    results = page.evaluate(
        """async (file) => {
          const image = Object.assign(new Image(), { src: `data:image/png;base64,${file}` });
          await image.decode();
          const bitmap = await createImageBitmap(image);
          const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
          context.drawImage(image, 0, 0);
          const data = context.getImageData(0, 0, image.width, image.height);
          const frame = new VideoFrame(bitmap, { timestamp: 0 });
          const sources = [image, bitmap, bitmap, context.canvas, data, frame];
          const results = await Promise.all(sources.map((one) => skinTone.estimate(one)));
          frame.close();
          return results.map(told);
        }""",
        text(file),
    )
    assert results == 6 * [estimate(page, file)]
    unready = "skinTone.estimate(document.createElement('video')).catch(String)"
    assert "PictureError: The picture has no pixels yet" in page.evaluate(unready)


def gaussians(count, seed, spread):
    random = np.random.default_rng(seed)
    for _ in range(count):
        axes = Rotation.random(rng=random).as_matrix()
        covariance = axes @ np.diag(random.uniform(0.5, 6, 3) ** 2) @ axes.T
        lab = random.normal((55, 10, 16), spread)
        bar = colour_bar(lab, axes[:, 0], sigma_along(axes[:, 0], covariance))
        yield SimpleNamespace(
            lab=lab, covariance=covariance, bar_lab=bar, advice=(), reference=None
        )


def as_object(frame):
    lab, *bar = (dict(zip("lab", one.tolist(), strict=True)) for one in (frame.lab, *frame.bar_lab))
    advice = [{"reason": str(one)} for one in frame.advice]
    return {
        "lab": lab,
        "barLab": bar,
        "covariance": frame.covariance.ravel().tolist(),
        "advice": advice,
        "reference": marked(frame.reference),
    }


def test_ranking_and_swatches_are_pythons(page, model):
    names, lab = model.shades.names, model.shades.lab
    shades = Shades((*names, "tied", "also tied"), np.concatenate([lab, lab[:2]]))
    script = """([answer, shades, position]) => {
      const { matches, nothingClose, lab, warmer, cooler } = rank(answer, shades, position);
      const rows = matches.map((m) => [m.index, m.score, m.deltaE, m.close]);
      return [rows, nothingClose, toSrgb(lab), [warmer?.index, cooler?.index]];
    }"""
    verdicts = set()
    for frame, position in zip(gaussians(14, 0, 9), np.linspace(-1, 1, 14).tolist(), strict=True):
        given = [as_object(frame), listed(shades.names, shades.lab), position]
        matches, nothing_close, srgb, neighbours = page.evaluate(script, given)
        expected = rank(frame, shades, position)
        rows = [(m.index, m.score, m.delta_e, m.close) for m in expected.matches]
        np.testing.assert_allclose(np.float64(matches), rows, rtol=1e-9)
        np.testing.assert_allclose([*srgb.values()], lab_to_srgb(expected.lab), atol=1e-3)
        assert nothing_close == expected.nothing_close
        assert neighbours == [one and one.index for one in (expected.warmer, expected.cooler)]
        verdicts |= {("far", nothing_close), *enumerate(one is None for one in neighbours)}
    assert len(verdicts) == 6
    assert page.evaluate(script, [given[0], [], 0])[3] == [None, None]
    with pytest.raises(Exception, match="give one from -1 to 1"):
        page.evaluate(script, [*given[:2], 1.5])


def assert_pythons_session(page, model, frames):
    """Give Python's answer after each frame."""
    script = "(frames) => { const s = new Session(); return frames.map((frame) => s.add(frame)) }"
    session, answers = Session(model), []
    for frame, actual in zip(frames, page.evaluate(script, [*map(as_object, frames)]), strict=True):
        prediction = object.__new__(Prediction)
        vars(prediction).update(vars(frame), colour_id=model.colour_id)
        answers.append(expected := session.add(prediction))
        assert_same_colour(actual, expected, 1e-9)
        assert (actual["frames"], actual["leftOut"]) == (expected.frames, [*expected.left_out])
        assert (actual["settled"], actual["disagree"]) == (expected.settled, expected.disagree)
    return answers


def assert_same_colour(actual, expected, tolerance):
    for key in "lab", "axis":
        np.testing.assert_allclose([*actual[key].values()], getattr(expected, key), atol=tolerance)
    np.testing.assert_allclose(actual["covariance"], expected.covariance.ravel(), atol=tolerance)
    bar_lab, bar = ([[*step.values()] for step in actual[key]] for key in ("barLab", "bar"))
    np.testing.assert_allclose(bar_lab, expected.bar_lab, atol=tolerance)
    np.testing.assert_allclose(bar, expected.bar_srgb, atol=1e-3)
    assert actual["logDet"] == pytest.approx(expected.log_det, abs=tolerance)
    assert [one["reason"] for one in actual["advice"]] == [*expected.advice]
    assert (actual["uncertain"], actual["colourId"]) == (expected.uncertain, expected.colour_id)


def test_a_session_is_pythons(page, model):
    frames = [*gaussians(MAX_FRAMES + 8, 1, 1.5)]
    frames[0].advice, frames[1].advice = (Advice.TOO_DARK, Advice.CLIPPED), (Advice.CLIPPED,)
    frames[6].lab[0] += 25  # somebody else
    for frame in frames[:4]:
        frame.covariance *= 9
    answers = assert_pythons_session(page, model, frames)
    for flag in "settled", "uncertain", "disagree":
        assert {getattr(one, flag) for one in answers} == {True, False}


def test_a_session_prefers_a_known_surface_as_pythons_does(page, model):
    frames = [*gaussians(6, 3, 2)]
    for frame in frames[2:5]:
        frame.reference = toolkit.Reference((0, 0, 20, 20))
    frames[2].advice = (Advice.TOO_DARK,)
    assert assert_pythons_session(page, model, frames)[-1].left_out == (0, 1, 2, 5)


def test_the_bar_is_pythons_for_any_skin_and_beyond(page, model):
    for frame in gaussians(30, 2, (16, 5, 6)):
        assert_pythons_session(page, model, [frame])


def test_an_estimates_bar_is_the_graphs(page, model):
    head = whole_photos()["head"]
    actual = estimate(page, png(head), *EYES, whole=True)
    assert_same_colour(actual, model.predict(head, Face(*EYES)), 0.05)


def test_a_session_keeps_a_fixed_bar(bundle, model, serve, chromium, tmp_path):
    record = bundle.record.model_copy(deep=True)
    del record.contract.metadata["bar_sigmas"]
    record.contract.metadata["bar_length"] = 7.0
    copy = shutil.copytree(bundle.folder, tmp_path / "fixed", ignore=shutil.ignore_patterns("web"))
    write_web_package(copy, record)
    fixed = SimpleNamespace(contract=record.contract, shades=None, colour_id=model.colour_id)
    with chromium.new_page() as page:
        page.goto(serve(files_below(copy / "app/web", "") | {"index.html": b""}))
        page.evaluate("async () => { Object.assign(window, await import('./skin/session.js')) }")
        (combined,) = assert_pythons_session(page, fixed, [*gaussians(1, 0, 9)])
    assert np.linalg.norm(combined.bar_lab[-1] - combined.bar_lab[0]) == pytest.approx(7)
