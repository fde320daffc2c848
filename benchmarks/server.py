"""How many live streams one server holds: python benchmarks/server.py FOLDER [--streams 150]

Each stream sends its own stretch of FOLDER's speech in real time, in chunks of 20 ms at 24 kHz, and gets ARKit's
weights at 60 frames a second. The clients use bare sockets, on another core than the server. It runs on Linux.
"""

import argparse
import base64
import json
import re
import select
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from lipwright.media import audio

RATE, CHUNK = 24000, 0.02
WARMING = 1.0  # seconds whose frames are not counted
OPENING = (
    b"GET /stream HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n" % base64.b64encode(bytes(16))
)
FRAME_TIME = re.compile(rb'"time":([\d.]+)')


def packet(payload: bytes, *, text: bool = False) -> bytes:
    return struct.pack("!BBH4x", 0x81 if text else 0x82, 0xFE, len(payload)) + payload


def connect(port: int) -> socket.socket:
    client = socket.create_connection(("127.0.0.1", port))
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.sendall(OPENING)
    client.recv(4096)
    client.sendall(packet(json.dumps({"type": "start", "sample_rate": RATE}).encode(), text=True))
    client.recv(1 << 16)
    return client


def crowd(port: int, server: psutil.Process, packets: list[bytes], streams: int, seconds: float) -> dict:
    """A frame's delay runs from the moment of its sound, through the wait for its chunk to fill, to its arrival."""
    clients, poll = [connect(port) for _ in range(streams)], select.epoll()
    places = {client.fileno(): place for place, client in enumerate(clients)}
    for client in clients:
        poll.register(client, select.EPOLLIN)
    replies, sent, total = [], 0, round(seconds / CHUNK) * streams
    before, start = sum(server.cpu_times()[:2]), time.perf_counter()
    while (ready := poll.poll(0 if sent < total else 0.5)) or sent < total:
        replies += [(places[n], clients[places[n]].recv(1 << 20), time.perf_counter()) for n, _ in ready]
        while sent < total and start + CHUNK * (1 + sent / streams) <= time.perf_counter():
            chunk, place = divmod(sent, streams)
            clients[place].sendall(packets[(chunk + place * len(packets) // streams) % len(packets)])
            sent += 1
        time.sleep(0.0005)
    cores = (sum(server.cpu_times()[:2]) - before) / seconds  # over 1 if the server fell behind
    for client in clients:
        client.close()
    delays = [
        arrival - (start + CHUNK * place / streams) - moment
        for place, data, arrival in replies
        for moment in map(float, FRAME_TIME.findall(data))
        if moment > WARMING
    ]
    median, worst = (round(1000 * float(delay)) for delay in np.percentile(delays, [50, 99]))
    figures = {"cores": round(cores, 2), "delay_median_ms": median, "delay_p99_ms": worst}
    return {"streams": streams, **figures, "memory_mb": server.memory_info().rss // 10**6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--streams", type=int, nargs="+", default=[1, 30, 150])
    parser.add_argument("--seconds", type=float, default=10)
    given = parser.parse_args()
    sounds = [audio.load(path).resampled(RATE).samples for path in sorted(given.folder.glob("*.flac"))[:40]]
    samples, size = (np.concatenate(sounds).clip(-1, 1) * 32767).astype("<i2"), round(RATE * CHUNK)
    packets = [packet(samples[at : at + size].tobytes()) for at in range(0, len(samples) - size, size)]
    command = [sys.executable, "-m", "lipwright", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            port = int(re.search(r":(\d+)/stream", process.stderr.readline())[1])
            first, *_, last = psutil.Process().cpu_affinity()
            psutil.Process().cpu_affinity([first])
            psutil.Process(process.pid).cpu_affinity([last])
            for streams in given.streams:
                print(json.dumps(crowd(port, psutil.Process(process.pid), packets, streams, given.seconds)), flush=True)
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
