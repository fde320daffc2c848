import http.client
import io
import json
import random
import shutil
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

import lipwright
from lipwright.studio.exports import MENU
from lipwright.studio.folder import Folder

DATA = Path(__file__).parent.parent / "data"
LINE = "amiable.flac"


def ask(address, path, body=None, *, line=LINE, headers=None):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    path = urlsplit(address).path.rstrip("/") + path
    content = json.dumps({"jaw": 1, "lips": 1} | body) if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", f"{path}?line={quote(line)}", content, headers or {})
    with closing(connection):
        response = connection.getresponse()
        return response.status, response.read()


def call(*arguments, **options):
    status, content = ask(*arguments, **options)
    assert status == 200, content
    return json.loads(content)


def opened(address):
    line = call(address, "/open", {})
    return {"timeline": json.dumps(line["timeline"]), "revision": line["revision"]}


def test_other_origins_and_hosts_are_refused(lines, serve):
    address = serve(lines, "2D")
    port, edits = urlsplit(address).port, opened(address)
    for headers in (
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": f"example.com:{port}", "Origin": f"http://example.com:{port}"},
        {"Host": f"127.0.0.1.example.com:{port}"},
        {"Host": "["},
    ):
        for path, body in (("/", None), ("/sound", None), ("/microphone", None), ("/save", edits)):
            assert ask(address, path, body, headers=headers)[0] in (400, 403), (headers, path)
    assert not list(lines.glob("*.json"))
    own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert call(address, "/save", edits, headers=own)["saved"]


def test_nothing_is_read_or_written_without_the_token(lines, serve):
    address = serve(lines, "2D")
    host, edits = address.removesuffix(serve.access.path), opened(address)
    for guess in (host, f"{host}/{'0' * 32}", address[:-2], address[:-1] + "0"):
        for path, body in (("/", None), ("/lines", None), ("/sound", None), ("/microphone", None), ("/save", edits)):
            status, content = ask(guess, path, body)
            assert status == 403
            assert serve.access.path.encode() not in content
    assert not list(lines.glob("*.json"))
    assert [ask(host + serve.access.ticket, "/")[0] for _ in range(2)] == [303, 403]
    assert urlsplit(serve(lines, "2D")).path != urlsplit(address).path


def test_nothing_outside_the_folder_is_read_or_written(lines, serve, tmp_path):
    outside = Path(shutil.copy(DATA / "leisure.flac", tmp_path))
    (tmp_path / "private.txt").write_text("private", "utf-8")
    (lines / "link.flac").symlink_to(outside)
    (lines / "up").symlink_to(tmp_path)
    for name, suffix in (("told", ".txt"), ("edited", ".timeline.json")):
        shutil.copy(lines / LINE, lines / f"{name}.flac")
        (lines / f"{name}{suffix}").symlink_to(tmp_path / "private.txt")
    address = serve(lines, "2D")
    edits = opened(address)
    assert {line["name"] for line in call(address, "/lines")["lines"]} == {LINE, "told.flac", "edited.flac"}
    for name in ("../leisure.flac", str(outside), "link.flac", "up/leisure.flac"):
        assert ask(address, "/sound", line=name)[0] == ask(address, "/save", edits, line=name)[0] == 422
    for path, name in (("/open", "told.flac"), ("/open", "edited.flac"), ("/save", "edited.flac")):
        assert b"leads out of" in ask(address, path, edits, line=name)[1]
    assert {path.name for path in tmp_path.iterdir()} == {"lines", "leisure.flac", "private.txt"}
    assert (tmp_path / "private.txt").read_text("utf-8") == "private"


def test_the_worst_line_comes_first_and_an_unreadable_one_stops_nothing(lines):
    shutil.copy(DATA / "leisure.flac", lines / "wrong.flac")
    shutil.copy(lines / "amiable.txt", lines / "wrong.txt")
    (lines / "broken.wav").write_bytes(b"not audio")
    folder = Folder(lines)
    for name in folder.unranked:
        folder.rank(name)
    listing = folder.listing()
    assert [line["name"] for line in listing] == ["wrong.flac", LINE, "broken.wav"]
    assert "mismatch" in listing[0]["summary"]


def test_edits_saved_by_something_else_are_not_overwritten(lines, serve):
    address = serve(lines, "2D")
    edits = opened(address)
    (lines / "amiable.timeline.json").write_text("someone's work", "utf-8")
    assert not call(address, "/save", edits)["saved"]
    assert ask(address, "/open", {})[0] == 422
    assert (lines / "amiable.timeline.json").read_text("utf-8") == "someone's work"


def test_a_changed_recording_is_pointed_out_until_the_edits_are_saved_again(lines, serve):
    address = serve(lines, "2D")
    call(address, "/save", opened(address))
    shutil.copy(DATA / "young_man.flac", lines / LINE)
    assert "stale_edits" in [note.kind for note in lipwright.align(lines / LINE).notes]
    timeline = call(address, "/open", {})["timeline"]
    assert "audio has changed" in timeline["notes"][-1]["message"]
    assert timeline["duration"] == pytest.approx(lipwright.align(DATA / "young_man.flac").duration, abs=0.011)
    assert call(address, "/save", opened(address))["saved"]
    assert "stale_edits" not in [note.kind for note in lipwright.align(lines / LINE).notes]


def test_every_format_on_the_menu_exports(lines, serve):
    address = serve(lines)
    edits = opened(address)
    names = [name for group in MENU.values() for name in group if name not in ("mp4", "gif")]  # png takes their way
    replies = {name: ask(address, "/export", edits | {"format": name}) for name in names}
    refused = {name: content for name, (status, content) in replies.items() if status != 200}
    assert set(refused) == {"spine", "cyberpunk", "fbx", "fbx-library"}, refused
    assert all(b"--into" in message or b"--rig hero.fbx" in message for message in refused.values())
    lipwright.bake(lines / LINE).save(lines / "baked.csv")
    assert replies["csv"][1] == (lines / "baked.csv").read_bytes()
    assert replies["glb"][1].startswith(b"glTF")
    assert zipfile.ZipFile(io.BytesIO(replies["facade"][1])).namelist() == ["amiable.lips", "amiable.lips.wav"]
    assert ask(address, "/export", edits | {"format": "csv", "jaw": 0.5})[1] != replies["csv"][1]


def test_damaged_requests_get_a_message(lines, serve):
    address = serve(lines, "2D")
    whole = json.dumps(opened(address) | {"jaw": 1, "lips": 1, "format": "csv"}).encode()
    chance = random.Random(6)
    for _ in range(100):
        at = chance.randrange(len(whole))
        body = (
            whole[:at] + chance.choice([b"", b"-", b"9e9", b"\xff", b"[", b'\\"']) + whole[at + chance.randrange(3) :]
        )
        assert ask(address, chance.choice(["/animate", "/export"]), body)[0] in (200, 422)
    for body in (b"", b"[]", b"null", b"{}", b'{"timeline": 3}'):
        assert ask(address, "/save", body)[0] == 422
