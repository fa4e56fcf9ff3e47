"""A stand-in for a server with OpenAI's speech endpoint."""

import json
import threading
import time
from http.server import ThreadingHTTPServer

import pytest

from engines.voices.base import Clip
from tests.server import Handler

RATE = 8000


class SpeechServer(ThreadingHTTPServer):
    def __init__(self, seconds_a_word=0.02, real_time=0.0):
        """`real_time` is the share of a clip's length that making it takes."""
        super().__init__(("127.0.0.1", 0), SpeechHandler)
        self.seconds_a_word, self.real_time = seconds_a_word, real_time
        self.voices = ["af_one", "am_two", "af_three", "zf_four", "am_five", "am_six"]
        self.said = []
        self.keys = set()
        self.status = 200
        self.body = None  # in place of audio
        self.open = threading.Event()  # cleared, it keeps every request waiting
        self.open.set()
        url = f"http://127.0.0.1:{self.server_port}/v1"
        self.settings = (
            f'think_ahead = false\nvoices = "tts:small"\n[servers.tts]\nurl = "{url}"\nkey = "sesame"'
        )
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        """Clients hang up on purpose."""


class SpeechHandler(Handler):
    def do_GET(self):
        self.json(200 if self.server.voices else 404, {"voices": self.server.voices})

    def do_POST(self):
        server, asked = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.said.append((asked["voice"], asked["input"]))
        server.keys.add(self.headers["Authorization"])
        server.open.wait(60)
        seconds = len(asked["input"].split()) * server.seconds_a_word
        time.sleep(seconds * server.real_time)
        self.send_response(server.status)
        self.end_headers()
        self.wfile.write(server.body or Clip(b"\1\0" * round(seconds * RATE), RATE).wav())


@pytest.fixture
def speech(home):
    server = SpeechServer()
    (home / "settings.toml").write_text(server.settings)
    yield server
    server.open.set()
    server.shutdown()
    server.server_close()
