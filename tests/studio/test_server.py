import http.client
import json
import random
import shutil
import socket
from base64 import b64decode
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from cartoons import babble
from hypothesis import given, settings
from hypothesis import strategies as st
from lines import random_line
from pages import result_of

import lipwright
from lipwright.batch import Settings
from lipwright.formats.timings import timeline_json
from lipwright.model.timeline import Phone, Timeline, fill_gaps
from lipwright.motion import Style
from lipwright.serve import places
from lipwright.studio.drafts import Drafts
from lipwright.studio.exports import MENU
from lipwright.studio.folder import Folder
from lipwright.studio.stage import Stage

DATA = Path(__file__).parent.parent / "data"
LINE, RECORDING = "amiable", "amiable.flac"


def ask(address, path, body=None, *, line=LINE, headers=None):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    path = urlsplit(address).path.rstrip("/") + path
    content = json.dumps(body) if isinstance(body, dict) else body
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
    address = serve(lines)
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
    address = serve(lines)
    host, edits = address.removesuffix(serve.access.path), opened(address)
    for guess in (host, f"{host}/{'0' * 32}", address[:-2], address[:-1] + "0"):
        for path, body in (("/", None), ("/lines", None), ("/sound", None), ("/microphone", None), ("/save", edits)):
            status, content = ask(guess, path, body)
            assert status == 403
            assert serve.access.path.encode() not in content
    assert not list(lines.glob("*.json"))
    assert [ask(host + serve.access.ticket, "/")[0] for _ in range(2)] == [303, 403]
    assert urlsplit(serve(lines)).path != urlsplit(address).path


def test_nothing_outside_the_folder_is_read_or_written(lines, serve, tmp_path):
    outside = Path(shutil.copy(DATA / "leisure.flac", tmp_path))
    (tmp_path / "private.txt").write_text("private", "utf-8")
    (lines / "link.flac").symlink_to(outside)
    (lines / "up").symlink_to(tmp_path)
    for name, suffix in (("told", ".txt"), ("edited", ".timeline.json")):
        shutil.copy(lines / RECORDING, lines / f"{name}.flac")
        (lines / f"{name}{suffix}").symlink_to(tmp_path / "private.txt")
    address = serve(lines)
    edits = opened(address)
    assert {line["name"] for line in call(address, "/lines")["lines"]} == {LINE, "told", "edited"}
    for name in ("../leisure.flac", str(outside), "link", "up/leisure"):
        assert ask(address, "/sound", line=name)[0] == ask(address, "/save", edits, line=name)[0] == 422
    for path, name in (("/open", "told"), ("/open", "edited"), ("/save", "edited")):
        assert b"leads out of" in ask(address, path, edits, line=name)[1]
    assert {path.name for path in tmp_path.iterdir()} == {"lines", "leisure.flac", "private.txt"}
    assert (tmp_path / "private.txt").read_text("utf-8") == "private"


def test_the_worst_line_comes_first_and_an_unreadable_one_stops_nothing(lines):
    shutil.copy(DATA / "leisure.flac", lines / "wrong.flac")
    shutil.copy(lines / "amiable.txt", lines / "wrong.txt")
    (lines / "broken.wav").write_bytes(b"not audio")
    folder = Folder(lines, Settings())
    for name in folder.unranked:
        folder.rank(name)
    listing = folder.listing()
    assert [line["name"] for line in listing] == ["wrong", LINE, "broken"]
    assert "mismatch" in listing[0]["summary"]


def test_edits_saved_by_something_else_are_not_overwritten(lines, serve):
    address = serve(lines)
    edits = opened(address)
    (lines / "amiable.timeline.json").write_text("someone's work", "utf-8")
    assert not call(address, "/save", edits)["saved"]
    assert (lines / "amiable.timeline.json").read_text("utf-8") == "someone's work"


def test_a_changed_recording_is_pointed_out_and_the_old_takes_edits_are_kept(lines, serve):
    address = serve(lines)
    call(address, "/save", opened(address))
    old = (lines / "amiable.timeline.json").read_bytes()
    shutil.copy(DATA / "young_man.flac", lines / RECORDING)
    assert "stale_edits" in [note.kind for note in lipwright.align(lines / RECORDING).notes]
    timeline = call(address, "/open", {})["timeline"]
    assert "saved for another take" in timeline["notes"][-1]["message"]
    assert timeline["duration"] == pytest.approx(lipwright.align(DATA / "young_man.flac").duration, abs=0.011)
    assert call(address, "/save", opened(address))["saved"]
    assert "stale_edits" not in [note.kind for note in lipwright.align(lines / RECORDING).notes]
    assert (lines / "amiable.timeline.json.bak").read_bytes() == old


def test_edits_open_after_their_transcript_has_changed_and_bake_once_saved(lines, serve):
    address = serve(lines)
    call(address, "/save", opened(address))
    (lines / "amiable.txt").write_text("Other words.", "utf-8")
    with pytest.raises(lipwright.LipwrightError, match="editor"):
        lipwright.align(lines / RECORDING)
    assert "transcript has changed" in call(address, "/open", {})["timeline"]["notes"][-1]["message"]
    call(address, "/save", opened(address))
    assert lipwright.align(lines / RECORDING).words[-1].text == "himself"


def test_read_only_edits_are_kept(lines, serve):
    address = serve(lines)
    call(address, "/save", opened(address))
    (lines / "amiable.timeline.json").chmod(0o444)
    assert b"read-only" in ask(address, "/save", opened(address))[1]


def test_two_recordings_with_one_stem_share_no_edits(lines, serve):
    shutil.copy(DATA / "leisure.flac", lines / "amiable.ogg")
    address = serve(lines / RECORDING)
    call(address, "/save", opened(address))
    assert [path.name for path in lines.glob("*.json")] == ["amiable.flac.timeline.json"]


def test_a_stalled_upload_is_dropped_and_holds_up_nothing(lines, serve, monkeypatch):
    monkeypatch.setattr(places, "STALL", 0.2)
    address = urlsplit(serve(lines))
    with socket.create_connection((address.hostname, address.port), timeout=60) as stalled:
        stalled.sendall(f"POST {address.path}save HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{{".encode())
        assert call(address.geturl(), "/open", {})["name"] == LINE
        assert stalled.recv(12) == b"HTTP/1.1 408"


@given(st.data())
@settings(max_examples=50, deadline=None, derandomize=True)
def test_a_timeline_is_rebuilt_from_its_changes(data):
    base, other = (random_line(data.draw(st.integers(0, 99))) for _ in range(2))
    first, last = sorted(data.draw(st.lists(st.integers(0, len(base.phones) - 1), min_size=2, max_size=2)))
    start, end = base.phones[first].start, base.phones[last].end
    edges = np.linspace(start, end, 4).tolist() if end - start > 0.01 else [start, end]
    made = tuple(map(Phone, (phone.phoneme for phone in other.phones[1:]), edges, edges[1:]))
    sent = timeline_json.loads(timeline_json.dumps(Timeline(fill_gaps(made, base.duration))))
    drafts = Drafts()
    rebuilt = drafts.changed(drafts.keep(base), sent, (start, end), (0, 0))
    wanted = (*base.phones[:first], *made, *base.phones[last + 1 :])
    assert [phone.phoneme for phone in rebuilt.phones if phone.phoneme != "SIL"] == [
        phone.phoneme for phone in wanted if phone.phoneme != "SIL"
    ]
    assert [phone.start for phone in rebuilt.phones[1:]] == pytest.approx(
        [phone.end for phone in rebuilt.phones[:-1]], abs=2e-6
    )
    assert drafts.changed("forgotten", sent, (start, end), (0, 0)) is None


def test_a_part_of_a_line_is_animated_as_in_the_whole():
    timeline, style = babble(1, syllables=200), Style(offset=0.1)
    stage, frames = Stage(lipwright.load_rig("oculus"), 24), range(480, 600)
    shown = [
        [made["shots"][shot] for shot in made["shown"]]
        for made in (stage.shots(timeline, style, part) for part in (None, frames))
    ]
    assert shown[0][480:600] == shown[1]
    whole, part = (
        np.frombuffer(b64decode(stage.poses(timeline, style, part)["poses"]), "<i2") for part in (None, frames)
    )
    assert np.abs(whole.reshape(-1, len(stage.solid.controls))[480:600].ravel() - part).max() <= 1


def test_every_format_exports_what_its_command_writes(lines, serve):
    address = serve(lines, None, lips=0.8, seed=3, blinks=False, expression="smile:0.5", tolerance=0.1)
    call(address, "/save", edits := opened(address))
    refused = {}
    for name in (name for group in MENU.values() for name in group if name not in ("mp4", "webm", "mov", "png")):
        asked = edits | {"format": name, "jaw": 1.5, "flat": True, "size": "64x60", "background": ""}
        status, content = ask(address, "/export", asked)
        if status != 200:
            refused[name] = content
            continue
        command = call(address, "/command", asked)["command"]
        written = result_of(command, lines)
        assert written in content if content.startswith(b"PK") else written == content, command
    assert set(refused) == {"spine", "cyberpunk", "fbx", "fbx-library"}, refused
    assert all(b"--into" in message or b"--rig hero.fbx" in message for message in refused.values())


def test_damaged_requests_get_a_message(lines, serve):
    address = serve(lines)
    whole = json.dumps(
        opened(address) | {"jaw": 1, "format": "csv", "flat": True, "first": 0, "end": 9, "start": 1, "text": "a"}
    ).encode()
    chance = random.Random(6)
    for _ in range(100):
        at = chance.randrange(len(whole))
        body = (
            whole[:at] + chance.choice([b"", b"-", b"9e9", b"\xff", b"[", b'\\"']) + whole[at + chance.randrange(3) :]
        )
        assert ask(address, chance.choice(["/animate", "/export", "/words", "/command"]), body)[0] in (200, 422)
    for body in (b"", b"[]", b"null", b"{}", b'{"timeline": 3}'):
        assert ask(address, "/save", body)[0] == 422
