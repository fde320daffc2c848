"""How closely a page's face keeps in step, and what it costs there: python benchmarks/web.py CHROMIUM RECORDING

Lateness is the shift at which the jaw that each picture shows is most like the jaw of Python's `Live`, against the
moment of the recording that leaves the speakers then. It needs a machine with a free core.
"""

import argparse
import gzip
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from lipwright import Live, Style, load_rig
from lipwright.embed.folder import embed
from lipwright.media import audio, piper

SHIFTS = np.arange(-0.2, 0.5, 0.002)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def write_site(site: Path, sound: audio.Audio) -> dict:
    embed("web", site, load_rig("arkit"), Style())
    files = [path.read_bytes() for path in site.iterdir() if path.suffix in (".js", ".wasm", ".lipface")]
    (site / "speech.wav").write_bytes(piper.wav(sound))
    shutil.copy(Path(__file__).with_name("web_page.js"), site)
    return {"bytes": sum(map(len, files)), "bytes_gzipped": sum(len(gzip.compress(file)) for file in files)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chromium")
    parser.add_argument("recording", type=Path)
    given = parser.parse_args()
    sound, live = audio.load(given.recording), Live()
    times, jaws = np.array([(f.time, f.weights["jawOpen"]) for f in live.push(sound.samples) + live.flush()]).T
    with (
        TemporaryDirectory() as site,
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server,
        sync_playwright() as playwright,
    ):
        print(json.dumps(write_site(Path(site), sound)))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=given.chromium).new_page()
        page.goto(f"http://localhost:{server.server_port}/package.json")
        page.mouse.click(1, 1)  # a browser plays no sound until the user has touched the page
        for source in ("element", "node", "stream", "player"):
            seen, shown, spent = np.array(page.evaluate(f"import('./web_page.js').then((it) => it.{source}())")).T
            likeness = [np.corrcoef(shown, np.interp(seen - shift, times, jaws))[0, 1] for shift in SHIFTS]
            figures = {"late_ms": round(1000 * SHIFTS[np.argmax(likeness)]), "correlation": round(max(likeness), 2)}
            print(json.dumps({"source": source, **figures, "update_ms": round(spent.mean(), 3)}), flush=True)
        server.shutdown()


if __name__ == "__main__":
    main()
