"""How fast the preview opens and scrolls, how soon the editor follows an edit, and how fast video is drawn.

python benchmarks/studio.py RECORDINGS [--head HEAD]... [--chromium PATH]

RECORDINGS is a folder of speech with transcripts, which is joined and repeated to 10 seconds and to 10 minutes.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

import click
import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from lipwright.media import audio
from lipwright.media.wav import wav_bytes
from lipwright.studio import HEAD

LIPWRIGHT = [sys.executable, "-m", "lipwright"]
# Runs before the page's own code, and adds up the time that it spends on frames.
METER = """
const request = requestAnimationFrame;
window.spent = 0;
window.frame = () => new Promise(request);
window.requestAnimationFrame = (draw) => request((now) => {
    const start = performance.now();
    draw(now);
    window.spent += performance.now() - start;
});
"""
SCROLL = """async () => {
    const frames = [];
    for (let step = 0; step < 200; step++) {
        const start = performance.now();
        window.spent = 0;
        scroller.scrollLeft += 40;
        await frame();
        frames.push([window.spent, performance.now() - start]);
    }
    return frames;
}"""
# From the key to the moment at which the page has taken in all the new frames that are in sight.
EDIT = """async () => {
    const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const idle = () => new Promise((resolve) => {
        new MutationObserver(() => stage.ariaBusy === "false" && resolve()).observe(stage, { attributes: true });
    });
    for (let step = 0; step < 8; step++) press("ArrowDown");
    const delays = [];
    for (let step = 0; step < 20; step++) {
        await new Promise((resolve) => setTimeout(resolve, 300));
        const shown = idle();
        const start = performance.now();
        press(step % 2 ? "," : ".");
        await shown;
        delays.push(performance.now() - start);
    }
    return delays;
}"""


def join(folder: Path, seconds: float, path: Path) -> Path:
    recordings = cycle(sorted(file for file in folder.rglob("*") if file.suffix.lower() in audio.SUFFIXES))
    sounds, texts = [], []
    while sum(map(len, sounds)) < seconds * audio.ANALYSIS_RATE:
        recording = next(recordings)
        sounds.append(audio.load(recording).samples)
        texts.append(recording.with_suffix(".txt").read_text(encoding="utf-8"))
    path.write_bytes(wav_bytes(audio.Audio(np.concatenate(sounds), audio.ANALYSIS_RATE)))
    path.with_suffix(".txt").write_text("\n".join(texts), encoding="utf-8")
    return path


def cpu_times() -> dict[psutil.Process, float]:
    times = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            times[process] = sum(process.cpu_times()[:2])
    return times


@contextmanager
def cpu(label: str, repeats: int = 1) -> Iterator[None]:
    """Tell the processor time that the browser and the server take, which a busy machine inflates less."""
    before = cpu_times()
    yield
    spent = {"browser": 0.0, "server": 0.0}
    for process, seconds in cpu_times().items():
        spent["server" if "python" in process.name() else "browser"] += seconds - before.get(process, 0)
    click.echo(f"  CPU {label}: " + ", ".join(f"{name} {1000 * used / repeats:.0f} ms" for name, used in spent.items()))


@contextmanager
def opened(browser: Browser, address: str, label: str) -> Iterator[Page]:
    with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
        page.add_init_script(METER)
        with cpu("to open"):
            start = time.perf_counter()
            page.goto(address)
            page.wait_for_selector("#words span", timeout=120_000)
            page.evaluate("frame().then(frame)")
            click.echo(f"{label}: open and drawn in {time.perf_counter() - start:.2f} s")
        yield page


@contextmanager
def editor(recording: Path) -> Iterator[str]:
    with subprocess.Popen([*LIPWRIGHT, "edit", recording], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr
            yield next(word for word in server.stderr.readline().decode().split() if word.startswith("http://"))
        finally:
            server.terminate()


def time_video(recording: Path, rig: str | Path) -> None:
    """The browser ends with the command, so its processor time is read while it runs."""
    command = [*LIPWRIGHT, "preview", recording, "--rig", rig, "-o", recording.with_suffix(".mp4")]
    start, before, spent = time.perf_counter(), cpu_times(), {}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            spent |= cpu_times()
            time.sleep(0.1)
    assert process.returncode == 0
    wall, used = time.perf_counter() - start, sum(spent[each] for each in spent.keys() - before.keys())
    click.echo(f"Video of {audio.duration(recording):.1f} s on {Path(rig).name}: {wall:.1f} s, {used:.1f} s of CPU")


def tell(label: str, milliseconds: list[float]) -> None:
    median, high = np.percentile(milliseconds, [50, 95])
    click.echo(f"  {label}: median {median:.1f} ms, 95th percentile {high:.1f} ms")


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--chromium", default=shutil.which("chromium"))
@click.option("--head", "heads", multiple=True, help="Also time the video of this head.")
def main(recordings: Path, chromium: str, heads: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        short, long = (join(recordings, seconds, Path(scratch, f"{seconds}.wav")) for seconds in (10, 600))
        for rig in ("rhubarb", HEAD, *heads):
            time_video(short, rig)
        html = long.with_suffix(".html")
        subprocess.run([*LIPWRIGHT, "preview", long, "-o", html], check=True, capture_output=True)
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        with opened(browser, html.as_uri(), f"Preview of 10 minutes ({html.stat().st_size / 1e6:.0f} MB)") as page:
            with cpu("a frame of scrolling", 200):
                drawing, between = zip(*page.evaluate(SCROLL), strict=True)
            tell("scrolling, the page's drawing", list(drawing))
            tell("scrolling, from frame to frame", list(between))
        for recording in (short, long):
            with (
                editor(recording) as address,
                opened(browser, address, f"Editor on {audio.duration(recording):.0f} s") as page,
                cpu("an edit", 40),
            ):
                tell("from an edit to the new curves", page.evaluate(EDIT))
                page.keyboard.press("v")
                tell("from an edit to the new drawings", page.evaluate(EDIT))


if __name__ == "__main__":
    main()
