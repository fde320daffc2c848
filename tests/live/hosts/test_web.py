"""The folder of `lipwright embed web`, in Node with three.js and three-vrm, and in real Chromium."""

import gzip
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import consumers
import numpy as np
import pytest
import soxr
from heads import VRM_VOWELS, write_head
from native import Voice
from playwright.sync_api import sync_playwright

from lipwright import Style, load_rig
from lipwright.embed.folder import embed
from lipwright.live.lipface import pack

HERE = Path(__file__).parent
TYPED = """
import { attach, bindModel, createPlayer, Live, type Frame } from "./lipwright.js";
const live = await Live.load("hero.lipface", { sampleRate: 24000, fps: 60 });
const frames: Frame[] = live.push(new Float32Array(480));
bindModel({}, live.rig).show(frames[0]);
const open: number = (await attach(new Audio(), new Uint8Array(), { model: {} })).update().weights.jawOpen;
const reached: number = (await createPlayer("hero.lipface", { sampleRate: 24000 })).interrupt();
// @ts-expect-error
await createPlayer("hero.lipface", {});
"""
# three.js tells its developer tools of each scene.
WATCH_SCENES = """
globalThis.__THREE_DEVTOOLS__ = new EventTarget();
__THREE_DEVTOOLS__.addEventListener("observe", ({ detail: scene }) => {
  const look = (mesh) => {
    window.jaw = mesh.morphTargetInfluences?.[mesh.morphTargetDictionary.jawOpen] ?? window.jaw;
  };
  if (scene.isScene) scene.onAfterRender = () => scene.traverse(look);
});
"""


@pytest.fixture(scope="module")
def samples(speech):
    return soxr.resample(speech, 16000, 24000)


@pytest.fixture(scope="module")
def site(tmp_path_factory, hero, hidden, strict, samples, wav):
    folder = tmp_path_factory.mktemp("web")
    for version in (0, 1):
        avatar = write_head(folder / f"vrm{version}.vrm", tuple(VRM_VOWELS.values()), vrm=version)
        embed("web", folder, load_rig(avatar), Style())
    for rig in (hidden, strict, hero):  # example.html shows the last
        embed("web", folder, rig, Style())
    for path in (hero.path, hidden.path, strict.path, HERE / "browser_page.js"):
        shutil.copy(path, folder)
    (folder / "speech.f32").write_bytes(samples.tobytes())
    (folder / "speech.wav").write_bytes(wav)
    return folder


@pytest.fixture(scope="module")
def node(site):
    script = (HERE / "node_page.mjs").read_text("utf-8")
    return consumers.report(consumers.node(script, site, packages=["three", "@pixiv/three-vrm"]))


def curve(frames, control):
    return np.array([frame["weights"][control] for frame in frames])


@pytest.mark.parametrize(("title", "style"), [("frames", Style()), ("gentle", Style(jaw=0.5))])
def test_live_gives_the_runtimes_frames(node, hero, samples, title, style):
    voice, frames = Voice(pack(hero, style)), node[title]
    voice.feed(samples, 24000)
    voice.flush()
    times, weights, visemes = zip(*voice.frames(), strict=True)
    assert [frame["time"] for frame in frames] == pytest.approx(times)
    assert list(frames[0]) == ["time", "viseme", "weights"] and tuple(frames[0]["weights"]) == hero.controls
    misses = np.subtract([[*f["weights"].values()] for f in frames], weights)
    assert np.mean(np.abs(misses) <= 0.02) >= 0.99
    assert np.mean([frame["viseme"] == viseme for frame, viseme in zip(frames, visemes, strict=True)]) > 0.97


def test_bytes_may_be_cut_anywhere_and_an_expression_follows_a_reset(node):
    assert node["cut"] == node["uncut"] and curve(node["cut"], "jawOpen").max() > 0.2
    assert node["smiling"][0]["time"] == 0 and curve(node["smiling"], "mouthSmileLeft")[-1] > 0.3


def test_each_mistake_is_named(node):
    causes = ["NaN", "Float32Array", "Choose from neutral", "jaws", "sampleRate is 16", "damaged", "lipface", "--rig"]
    assert [cause for cause, message in zip(causes, node["refusals"], strict=True) if cause not in message] == []


def test_a_three_js_model_gets_shapes_and_bones_on_top_of_its_own(node):
    head, teeth, smile, turn, drop = np.array(node["model"]).T
    jaw, pose = curve(node["frames"], "jawOpen"), curve(node["frames"], "JawPose")
    assert pose.max() > 0.2 and np.allclose(head, jaw, atol=1e-4) and np.allclose(teeth, jaw, atol=1e-4)
    assert np.allclose(smile, np.minimum(0.6 + curve(node["frames"], "mouthSmileLeft"), 1), atol=2e-4)
    assert np.allclose(turn, np.where(np.arange(len(turn)) < 100, 0.4, 0.5) + 0.3 * pose, atol=1e-4)
    assert np.allclose(drop, -0.008 * pose, atol=1e-6)
    assert node["released"] == pytest.approx([0, 0, 0.6, 0.5, 0])


def test_shapes_whose_names_three_js_does_not_read_are_found_by_their_numbers(node):
    assert node["hidden"] > 0.2


@pytest.mark.parametrize("version", ["vrm0", "vrm1"])
def test_a_vrm_avatar_keeps_its_mouth_through_its_own_update(node, version):
    asked, shown = np.array(node["avatars"][version]).T
    assert asked.max() > 0.3 and np.allclose(shown, asked, atol=2e-4)


def test_a_vrm_with_binary_vowels_and_a_smile_that_blocks_the_mouth_speaks_and_glances(node):
    vowels, gaze, smile, blink = np.array(node["strict"]).T
    assert set(vowels.round(2)) == {0, 1} and vowels[:200].mean() > 0.2
    assert gaze.max() > 0.02 and smile[-1] > 0.3 and (smile + blink).max() < 1.02


def test_the_types_fit_the_documented_calls(site):
    (site / "page.ts").write_text(TYPED, "utf-8")
    flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "--lib", "es2022,dom"]
    consumers.run(
        consumers.program("node"), consumers.npm_package("typescript") / "bin/tsc", *flags, "page.ts", cwd=site
    )


def test_a_visitor_downloads_under_2_mb(site):
    loaded = [*site.glob("*.js"), site / "lipwright.wasm", site / "hero.lipface"]
    assert sum(len(gzip.compress(path.read_bytes(), 1)) for path in loaded) < 2e6


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser(site):
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={site / 'speech.wav'}",
        "--allow-loopback-in-peer-connection",
        "--disable-features=WebRtcHideLocalIpsWithMdns",
    ]
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server,
        sync_playwright() as playwright,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        launched = playwright.chromium.launch(executable_path=consumers.program("chromium"), args=flags)
        yield launched, f"http://localhost:{server.server_port}"
        launched.close()
        server.shutdown()


@pytest.fixture
def page(browser):
    page, faults = browser[0].new_page(), []
    page.set_default_timeout(1000 * consumers.SECONDS)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.goto(f"{browser[1]}/example.html")
    page.click("p")  # a browser plays no sound until the user has touched the page
    yield page
    page.close()
    assert not faults


def scene(page, name):
    """What a function of browser_page.js gives. It fails if the face does not do what that waits for."""
    limit = "new Promise((_, reject) => setTimeout(reject, 100000, 'It never ended.'))"
    return page.evaluate(f"Promise.race([import('./browser_page.js').then((it) => it.{name}()), {limit}])")


def test_the_example_page_blinks_and_then_follows_its_audio_element(page, site):
    page.wait_for_function("/eyeBlinkLeft +█{10}/.test(document.querySelector('pre').textContent)")
    page.set_input_files("input", site / "speech.wav")
    page.evaluate("Object.assign(document.querySelector('audio'), { loop: true }).play()")
    page.wait_for_function("/jawOpen +█{8}/.test(document.querySelector('pre').textContent)")
    page.evaluate("document.querySelector('audio').pause()")
    page.wait_for_function("!/jawOpen +██/.test(document.querySelector('pre').textContent)")


def test_an_element_that_the_browser_would_silence_is_refused(page, browser):
    foreign = browser[1].replace("localhost", "127.0.0.1")
    attempt = f"it.attach(new Audio('{foreign}/speech.wav'), 'hero.lipface').catch((error) => error.message)"
    assert "crossorigin" in page.evaluate(f"import('./lipwright.js').then((it) => {attempt})")


def test_a_node_is_followed_and_played_a_tenth_of_a_second_late(page):
    assert scene(page, "node") == pytest.approx(0.1)


@pytest.mark.parametrize("source", ["stream", "microphone"])
def test_a_webrtc_voice_and_a_microphone_open_the_mouth_until_they_stop(page, source):
    scene(page, source)


def test_the_player_rests_until_a_late_chunk_comes_and_stops_on_an_interruption(page, speech):
    report, seconds = scene(page, "player"), len(speech) / 16000
    assert report["stalledAt"] == 1 and report["ended"] == [pytest.approx(seconds), False]
    assert report["reached"] > seconds and report["interrupted"] == [0, False]
    assert report["smiledAt"] > 1.3 and "Choose from" in report["refusal"]


def test_the_three_js_example_draws_a_head_that_speaks(page, browser, site):
    folder = shutil.copytree(consumers.ROOT / "examples/web", site / "three", ignore=lambda *_: ["node_modules"])
    for file in ("head.glb", "voices/amiable.wav"):
        shutil.copy(consumers.ROOT / "integrations/godot/example" / file, folder)
    (folder / "node_modules").symlink_to(consumers.npm_package("three").parent)
    embed("web", folder / "lipwright", load_rig(folder / "head.glb"), Style())
    page.add_init_script(WATCH_SCENES)
    page.goto(f"{browser[1]}/three/index.html")
    page.click("canvas")
    page.evaluate("Object.assign(document.querySelector('audio'), { loop: true }).play()")
    page.wait_for_function("window.jaw > 0.2")
