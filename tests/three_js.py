"""A head at rest, drawn by the page's renderer and by three.js from the same place and under like lights."""

import base64
import io
import json
from pathlib import Path
from urllib.parse import unquote, urlsplit

import consumers
import numpy as np
from PIL import Image

from lipwright.heads import read_surfaces
from lipwright.video import wire
from lipwright.video.framing import view_of
from lipwright.video.model import model_of

SITE = "http://localhost"  # every request is answered by `_serve`, from the disk
DRAW = """async ({ model, controls, view, side, address, isFbx }) => {
    const { Renderer } = await import("lipwright/renderer");
    const canvas = document.createElement("canvas");
    const ours = await Renderer.create(canvas, JSON.parse(model));
    ours.draw(new Float32Array(controls), { turn: 0, tilt: 0, zoom: 1 }, [side, side]);
    const first = canvas.toDataURL();
    ours.release();

    const THREE = await import("three");
    const { GLTFLoader } = await import("addons/loaders/GLTFLoader.js");
    const { FBXLoader } = await import("addons/loaders/FBXLoader.js");
    const { MeshoptDecoder } = await import("addons/libs/meshopt_decoder.module.js");
    const manager = new THREE.LoadingManager();
    const loaded = new Promise((resolve) => (manager.onLoad = resolve));
    const loader = isFbx ? new FBXLoader(manager) : new GLTFLoader(manager).setMeshoptDecoder(MeshoptDecoder);
    const file = await loader.loadAsync(address);
    await loaded;
    const character = isFbx ? file : file.scene;
    if (isFbx) character.scale.multiplyScalar(file.userData.unitScaleFactor / 100);
    character.traverse((part) => {
        part.frustumCulled = false;
        if (part.isLight) part.visible = false;
        // three.js draws black where an FBX file's texture is missing, and we draw the plain colour.
        for (const material of [part.material ?? []].flat())
            for (const [key, map] of Object.entries(material)) if (map?.isTexture && !map.image) material[key] = null;
    });
    const stand = new THREE.Group().add(character);
    stand.matrix.set(...view);
    stand.matrixAutoUpdate = false;
    const light = (colour, ...from) => {
        const made = new THREE.DirectionalLight(new THREE.Color(...colour), Math.PI);
        made.position.set(...from);
        return made;
    };
    const sky = new THREE.HemisphereLight(new THREE.Color(0.3, 0.31, 0.34), new THREE.Color(0.17, 0.14, 0.13), Math.PI);
    const lights = [sky, light([0.76, 0.73, 0.69], -0.4, 0.45, 0.8), light([0.14, 0.17, 0.22], 0.8, 0, 0.45)];
    const camera = new THREE.PerspectiveCamera(THREE.MathUtils.radToDeg(2 * Math.atan(1 / 6)), 1, 1, 60);
    camera.position.z = 6;
    const theirs = new THREE.WebGLRenderer({ alpha: true, antialias: true });
    theirs.setSize(side, side);
    theirs.render(new THREE.Scene().add(stand, ...lights), camera);
    return [first, theirs.domElement.toDataURL()];
}"""


def pictures(browser, rig, side=256):
    """Ours and three.js's, as RGBA."""
    head = rig.head
    job = {
        "model": json.dumps(model_of(rig, head).document),
        "controls": len(rig.controls),
        "view": view_of(rig, head, read_surfaces(head)).ravel().tolist(),
        "side": side,
        "address": SITE + urlsplit(head.path.resolve().as_uri()).path,
        "isFbx": head.kind == "fbx",
    }
    with browser.new_page() as page:
        page.route("**", _serve)
        page.goto(SITE)
        return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in page.evaluate(DRAW, job)]


def likeness(ours, theirs):
    """The share of the two outlines that is common to both, and the mean difference of colour there, out of 255."""
    first, second = (np.asarray(picture.convert("RGBA"), int) for picture in (ours, theirs))
    inside = [picture[..., 3] > 127 for picture in (first, second)]
    both = inside[0] & inside[1]
    return both.sum() / (inside[0] | inside[1]).sum(), np.abs(first - second)[both][:, :3].mean()


def _serve(route):
    path = unquote(urlsplit(route.request.url).path)
    if route.request.url.startswith("blob:"):
        route.continue_()
    elif path == "/":
        three = SITE + consumers.npm_package("three").resolve().as_posix()
        theirs = {"three": f"{three}/build/three.module.js", "addons/": f"{three}/examples/jsm/"}
        imports = json.loads(wire.import_map(wire.RENDERER))["imports"] | theirs
        body = f'<script type="importmap">{json.dumps({"imports": imports})}</script>'
        route.fulfill(body=body, content_type="text/html")
    elif Path(path).is_file():
        route.fulfill(path=path)
    else:
        route.fulfill(status=404)
