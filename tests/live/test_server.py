"""A real server, and clients that behave well and badly."""

import asyncio
import base64
import io
import json
import random
import socket
import struct
import tracemalloc
from contextlib import AsyncExitStack, asynccontextmanager
from time import sleep

import aiohttp
import av
import numpy as np
import pytest

from lipwright import LipwrightError, Style, bake, load_rig
from lipwright.live import Speaker, step_together, stream
from lipwright.live.samples import checked
from lipwright.motion.style import LIFE
from lipwright.rigs import rig_of_shapes
from lipwright.serve import baking, connection, loopback, places, protocol, server, stepper

MOUTH = ("jaw", "mouth")
START = {"type": "start", "sample_rate": 16000, "encoding": "f32le"}


class Client:
    def __init__(self, socket):
        self.socket = socket

    async def send(self, *messages):
        for message in messages:
            if isinstance(message, np.ndarray | bytes):
                await self.socket.send_bytes(bytes(message))
            else:
                await self.socket.send_str(message if isinstance(message, str) else json.dumps(message))

    async def ask(self, message):
        await self.send(message)
        return await self.socket.receive_json(timeout=120)

    async def until(self, kind):
        """The frames of every reply, up to and with one of this type."""
        frames = []
        while True:
            reply = await self.socket.receive_json(timeout=120)
            frames += reply["frames"]
            if reply["type"] == kind:
                return frames

    async def follow(self, *messages):
        await self.send(*messages, {"type": "flush"})
        return [frame["weights"] for frame in await self.until("flushed")]


@asynccontextmanager
async def connect(port, start=START, **settings):
    async with aiohttp.ClientSession() as http, http.ws_connect(f"ws://127.0.0.1:{port}/stream", **settings) as socket:
        client = Client(socket)
        client.ready = await client.ask(start) if start else None
        yield client


@asynccontextmanager
async def in_process():
    """A server whose limits a test can lower, and its port."""
    served = server.Server(load_rig("arkit"), Style())
    async with loopback.listening(served.app) as address:
        yield int(address.rpartition(":")[2])


def followed(samples, rig="arkit"):
    """The weights that a server's stream should give, with no socket."""
    live = protocol.Session(START, load_rig(rig), Style()).live
    frames = []
    for at in range(0, len(samples), 16000):
        live.feed(checked(samples[at : at + 16000]))
        frames += step_together([live])[0].rows()
    return frames + [list(frame.weights.values()) for frame in live.flush()]


def bare_client(port):
    """A started stream on a plain socket, which reads and sends only what a test tells it to."""
    bare = socket.socket()
    bare.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    bare.connect(("127.0.0.1", port))
    bare.sendall(
        b"GET /stream HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n" % base64.b64encode(bytes(16))
    )
    assert b" 101 " in bare.recv(1000)
    bare.sendall(packet(json.dumps(START | {"fps": 240}).encode(), text=True))
    return bare


def packet(payload, *, text=False):
    return struct.pack("!BBQ4x", 0x81 if text else 0x82, 0xFF, len(payload)) + payload


def test_the_stream_gives_the_same_frames_however_the_bytes_are_cut(port, speech):
    stereo = np.repeat((speech * 32767).astype("<i2")[:, None], 2, axis=1)
    data = stereo.tobytes()

    async def run():
        async with connect(port, {"type": "start", "sample_rate": 16000, "channels": 2, "rig": "vrm"}) as client:
            assert client.ready["controls"] == list(load_rig("vrm").controls)
            return await client.follow(*(data[at : at + 7777] for at in range(0, len(data), 7777)))

    assert asyncio.run(run()) == followed(stereo, rig="vrm")


@pytest.mark.parametrize("in_python", [False, True])
def test_streams_are_stepped_together_and_each_gets_its_own_frames(monkeypatch, speech, in_python):
    if in_python:
        monkeypatch.setattr(stream, "library", lambda: None)
    sounds, rigs, passes = [speech[4000 * n :][:16000] for n in range(6)], ["arkit"] * 5 + ["vrm"], []
    run_pass = stepper.Stepper._run
    monkeypatch.setattr(stepper.Stepper, "_run", lambda self: passes.append(len(self._waiting)) or run_pass(self))

    async def run():
        async with in_process() as port, AsyncExitStack() as stack:
            clients = [await stack.enter_async_context(connect(port, START | {"rig": rig})) for rig in rigs]
            return await asyncio.gather(*(c.follow(*np.split(s, 50)) for c, s in zip(clients, sounds, strict=True)))

    for weights, sound, rig in zip(asyncio.run(run()), sounds, rigs, strict=True):
        assert np.allclose(weights, followed(sound, rig=rig), atol=2e-3)
    assert max(passes) == 6


def test_an_interruption_overtakes_waiting_sound_and_the_next_reply_is_whole(port, speech):
    async def run():
        async with connect(port) as client:
            await client.send(np.tile(speech, 30), {"type": "interrupt"})
            before = await client.until("interrupted")
            assert len(before) < 60 * 50
            time, viseme, weights = before[-1].values()
            mouth = [w for name, w in zip(client.ready["controls"], weights, strict=True) if name.startswith(MOUTH)]
            assert (time, viseme, max(mouth)) == (0, "sil", 0)
            assert await client.follow(speech) == followed(speech)

    asyncio.run(run())


def test_a_clients_own_shapes_style_and_expression(port, speech):
    start = START | {"shapes": ["Jaw_Open", "mouthSmile_L", "Hat"], "style": {"jaw": 0.5}}

    async def run():
        async with connect(port, start) as client:
            weights = await client.follow(speech[:16000], {"type": "expression", "name": "smile"}, speech[16000:])
            return client.ready, dict(zip(client.ready["controls"], np.array(weights).T, strict=True))

    ready, curves = asyncio.run(run())
    assert ready["roles"][ready["controls"].index("Jaw_Open")] == "jawOpen"
    assert 0.05 < curves["Jaw_Open"].max() <= 0.6
    assert curves["mouthSmile_L"][:50].max() < 0.5 < curves["mouthSmile_L"][-1]


def test_sound_under_a_clients_gate_moves_nothing(port, speech):
    async def widest(**gate):
        async with connect(port, START | {"shapes": ["jawOpen"]} | gate) as client:
            return np.max(await client.follow(speech / 300))

    assert asyncio.run(widest(gate=-50)) < 0.02 and asyncio.run(widest()) > 0.2


def test_sentences_are_queued_and_posed(port, speech, text):
    sentence = {"type": "sentence", "audio": base64.b64encode(speech.tobytes()).decode(), "text": text}
    speaker = Speaker()
    speaker.queue(speech, sample_rate=16000, text=text)

    async def run():
        async with connect(port) as client:
            first, second = await client.ask(sentence), await client.ask(sentence)
            assert (first["start"], first["end"]) == (0, second["start"]) == (0, len(speech) / 16000)
            for time in (0.5, 1.0, 2.0):
                (frame,) = (await client.ask({"type": "pose", "time": time}))["frames"]
                assert frame["weights"] == list(speaker.pose(time).weights.values())
            await client.ask({"type": "interrupt"})
            assert (await client.ask({"type": "sentence", "audio": "", "text": "No voice."}))["end"] == 0

    asyncio.run(run())


def test_a_sentence_can_be_answered_with_all_its_frames(port, speech, text):
    sentence = {"type": "sentence", "audio": base64.b64encode(speech.tobytes()).decode(), "text": text, "frames": True}
    speaker = Speaker()
    end = speaker.queue(speech, sample_rate=16000, text=text).end

    async def run():
        async with connect(port) as client:
            return (await client.ask(sentence))["frames"], (await client.ask(sentence))["frames"]

    first, second = asyncio.run(run())
    assert [frame["time"] for frame in first[:-1]] == pytest.approx(np.arange(len(first) - 1) / 60, abs=1e-6)
    assert first[-1]["time"] == second[0]["time"] == pytest.approx(end) and len(first) == len(second)
    assert first[60]["weights"] == list(speaker.pose(1.0).weights.values())
    assert "PP" in {frame["viseme"] for frame in second} and second[-1]["viseme"] == "sil"


def test_the_health_check_counts_clients_and_answers_when_the_server_is_full(monkeypatch):
    monkeypatch.setattr(places, "MAX_CLIENTS", 1)

    async def run():
        async with in_process() as port, connect(port), aiohttp.ClientSession() as http:
            return await (await http.get(f"http://127.0.0.1:{port}/health")).json()

    assert asyncio.run(run()).items() >= {"status": "ok", "version": 1, "clients": 1}.items()


def test_each_mistake_is_named_and_the_stream_goes_on(port, speech, recording):
    mistakes = [
        ("not JSON", "JSON object"),
        ("[" * 100_000, "JSON object"),
        ({"type": ["flush"]}, "JSON object"),
        ({"type": "flush", "now": True}, "no field 'now'"),
        ({"type": "expression", "name": "sideways"}, "no expression called"),
        ({"type": "expression", "name": 3}, "needs a string"),
        ('{"type": "pose", "time": NaN}', "position is nan"),
        ({"type": "sentence", "audio": "*"}, "base64"),
        ({"type": "start", "version": 2}, "Update Lipwright"),
        (np.array([0, np.nan], np.float32), "NaN"),
    ]
    starts = [
        (START | {"rig": str(recording)}, "no preset"),
        (START | {"sample_rate": 16}, "sample_rate is 16"),
        (START | {"style": {"jaws": 1}}, "none of jaw"),
        (START | {"encoding": "mp3"}, "s16le"),
        (speech[:100], "first"),
    ]

    async def run():
        async with connect(port) as client:
            for message, words in mistakes:
                assert words in (await client.ask(message))["message"]
            assert await client.follow(speech[:8000]) == followed(speech[:8000])
            for message, words in starts:
                assert words in (await client.ask(message))["message"]

    asyncio.run(run())


def test_random_messages_give_a_reply_or_our_error():
    draw = random.Random(1)
    values = [None, True, -1, 0, 0.05, 2, 16000, 1e308, 10**400, float("nan"), "", "smile", "AAAAAA==", "\ud800", "vrm"]
    values += [[], [[]], ["jawOpen"], ["", "\0"], {}, {"jaw": "a"}, {"seed": 10**30}, {"driver": []}, {"offset": -2}]
    samples = [
        START | {"channels": 1, "fps": 30, "lookahead": 0.1, "rig": "vrm", "style": {}},
        START | {"shapes": ["jawOpen"]},
        {"type": "expression", "name": "smile", "intensity": 1},
        {"type": "sentence", "audio": "AAAAAA==", "text": "Hi", "language": "en", "start": 0},
        {"type": "pose", "time": 0},
    ]
    rig, outcomes = load_rig("arkit"), set()
    session = protocol.Session(START, rig, Style())
    for _ in range(600):
        sample = draw.choice(samples)
        try:
            message = protocol.parse(json.dumps(sample | {draw.choice(list(sample)): draw.choice(values)}))
            if message["type"] == "start":
                session = protocol.Session(message, rig, Style())
            else:
                session.obey(message)
            outcomes.add("obeyed")
            list(session.feed(draw.randbytes(draw.randrange(2000))))
            session.stepped(step_together([session.live])[0])
        except LipwrightError:
            outcomes.add("refused")
    assert outcomes == {"obeyed", "refused"}


def test_others_are_served_after_a_client_dies_babbles_or_never_reads(port, speech):
    async def run():
        async with connect(port) as client:
            await client.send(speech[:20000])
            with bare_client(port) as killed:
                killed.sendall(packet(speech.tobytes())[:5000])
                killed.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            with bare_client(port) as babbling, bare_client(port) as deaf:
                babbling.sendall(random.Random(0).randbytes(5000))
                deaf.sendall(packet(speech.tobytes()) * 2)
                assert await client.follow(speech[20000:]) == followed(speech)

    asyncio.run(run())


def test_a_client_that_never_reads_is_dropped_and_gives_up_its_place(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 0.2)
    monkeypatch.setattr(places, "MAX_CLIENTS", 1)
    monkeypatch.setattr(protocol, "error", lambda problem: " " * 1_000_000)  # fills the socket at little cost

    def never_read(deaf):
        with pytest.raises(ConnectionError):
            for _ in range(2000):
                deaf.sendall(packet(b"?", text=True))
                sleep(0.02)

    async def run():
        async with in_process() as port:
            with await asyncio.to_thread(bare_client, port) as deaf:
                with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
                    async with connect(port):
                        pass
                await asyncio.to_thread(never_read, deaf)
            async with connect(port) as client:
                assert client.ready["type"] == "ready"

    asyncio.run(run())


def test_limits_on_a_message_and_on_waiting_sound(monkeypatch):
    monkeypatch.setattr(connection, "MAX_MESSAGE_BYTES", 100_000)
    monkeypatch.setattr(connection, "MAX_WAITING_BYTES", 200_000)

    async def closing_code(port, *messages):
        async with connect(port) as client:
            await client.send(*messages)
            while (reply := await client.socket.receive(timeout=120)).type == aiohttp.WSMsgType.TEXT:
                pass
            return reply.data

    async def run():
        async with in_process() as port:
            assert await closing_code(port, bytes(100_004)) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
            assert await closing_code(port, *[bytes(90_000)] * 3) == aiohttp.WSCloseCode.POLICY_VIOLATION

    asyncio.run(run())


def test_only_allowed_pages_are_let_in(port):
    async def run():
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            async with connect(port, origin="http://localhost:8000"):
                pass
        async with connect(port, origin="http://localhost:5173") as client:
            assert client.ready["type"] == "ready"

    asyncio.run(run())


def test_a_line_is_baked_over_http(port, recording, speech, text):
    async def post(body, **query):
        address, page = f"http://127.0.0.1:{port}/bake", {"Origin": "http://localhost:5173"}
        async with aiohttp.ClientSession() as http, http.post(address, data=body, params=query, headers=page) as reply:
            assert reply.headers["Access-Control-Allow-Origin"] == page["Origin"]
            return reply.status, await reply.text()

    status, clip = asyncio.run(post(recording.read_bytes(), text=text))
    assert status == 200 and max(json.loads(clip)["curves"]["jawOpen"]) > 0.2
    raw = {"sample_rate": 16000, "encoding": "f32le", "rig": "vrm", "format": "csv"}
    assert asyncio.run(post(speech.tobytes(), **raw))[1].startswith("time,aa,")
    own = {"shapes": "Jaw_Open, mouthSmile_L,eyeBlink_L", "jaw": "0.5", "expression": "smile:0.5", "upper-face": "0"}
    curves = json.loads(asyncio.run(post(recording.read_bytes(), life="false", seed="3", **own))[1])["curves"]
    style = Style(jaw=0.5, expression="smile", intensity=0.5, upper_face=0, **dict.fromkeys(LIFE, False))
    expected = bake(
        speech, sample_rate=16000, rig=rig_of_shapes(own["shapes"].replace(" ", "").split(",")), style=style
    )
    for shape in ("Jaw_Open", "mouthSmile_L"):
        assert max(curves[shape]) > 0.05 and np.allclose(curves[shape], expected.curves[shape], atol=2e-3)
    for body, query, words in [
        (b"not audio", {}, "The request's body is damaged"),
        (b"", raw, "no sound"),
        (bytes(8), raw | {"fps": "nan"}, "fps is nan"),
        (bytes(8), raw | {"jaw": "wide"}, "Give a number"),
        (bytes(8), raw | {"jaw": "9"}, "jaw is 9"),
        (bytes(8), raw | {"blinks": "never"}, "true or false"),
        (bytes(8), raw | {"txt": "Hi"}, "no parameter"),
        (bytes(8), raw | {"rig": str(recording)}, "no preset"),
    ]:
        status, answer = asyncio.run(post(body, **query))
        assert status == 400 and words in json.loads(answer)["message"]


@pytest.mark.parametrize("trickles", [False, True])
def test_a_stalled_upload_gives_up_its_place(monkeypatch, trickles):
    monkeypatch.setattr(places, "STALL", 0.3)
    monkeypatch.setattr(places, "MAX_CLIENTS", 1)

    async def run():
        async with in_process() as port:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(b"POST /bake HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000\r\n\r\nRIFF")
            answer = asyncio.create_task(reader.readline())
            async with asyncio.timeout(30):
                while not (await asyncio.wait([answer], timeout=0.05))[0]:
                    writer.write(b"." * trickles)
            assert b" 408 " in answer.result()
            async with connect(port) as client:
                assert client.ready["type"] == "ready"
            writer.close()

    asyncio.run(run())


def test_a_full_server_drops_its_quietest_stream_for_a_new_one(monkeypatch):
    monkeypatch.setattr(places, "STALL", 0.3)
    monkeypatch.setattr(places, "MAX_CLIENTS", 2)

    async def run():
        async with in_process() as port, connect(port) as active, connect(port) as quiet:
            await asyncio.sleep(0.4)
            await active.follow()
            async with connect(port) as new:
                assert new.ready["type"] == "ready"
            assert (await quiet.socket.receive(timeout=30)).type != aiohttp.WSMsgType.TEXT
            assert await active.follow() == []

    asyncio.run(run())


def test_a_long_file_that_states_no_length_is_refused_before_it_fills_memory(monkeypatch):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    with av.open(pipe := Pipe(), "w", "flac") as file:
        stream = file.add_stream("flac", 16000, layout="mono")
        minute = av.AudioFrame.from_ndarray(np.zeros((1, 60 * 16000), np.int16), "s16", "mono")
        minute.sample_rate = 16000
        for frame in [minute] * 30 + [None]:
            file.mux(stream.encode(frame))
    monkeypatch.setattr(baking, "MAX_QUEUED_SECONDS", 10)

    async def run():
        async with in_process() as port, aiohttp.ClientSession() as http:
            tracemalloc.start()
            async with http.post(f"http://127.0.0.1:{port}/bake", data=pipe.getvalue()) as reply:
                return reply.status, await reply.text(), tracemalloc.get_traced_memory()[1]

    try:
        status, answer, peak = asyncio.run(run())
    finally:
        tracemalloc.stop()
    assert status == 400 and "lipwright bake" in answer
    assert peak < 30e6  # the whole sound is 115 MB
