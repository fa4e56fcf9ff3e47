"""A stand-in model server that speaks both OpenAI's protocol and Ollama's, and records what it is sent."""

import json
import re
import selectors
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TASKS = {  # the first that is found names the node
    "finalize": "person, in under ",
    "imagine": " one new| a new detail",
    "rational": ' Begin "| want to do',
    "emotional": "'s feelings",
    "summary": "'s notes on everything",
    "narrator": "As the narrator",
    "draft": "'s next line",
}
# Ollama's templates for ChatML: one that leaves a last message of the model's open, and one that closes it.
GOES_ON = (
    "{{ range $n, $_ := .Messages }}{{ $last := eq (len (slice $.Messages $n)) 1 }}"
    "<|im_start|>{{ .Role }}\n{{ .Content }}{{ if not $last }}<|im_end|>\n"
    '{{ else if ne .Role "assistant" }}<|im_end|>\n<|im_start|>assistant\n{{ end }}{{ end }}'
)
STARTS_AFRESH = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)


@dataclass
class Reply:
    chunks: list[str] = field(default_factory=list)
    finish: str | None = "stop"  # None cuts the stream off
    status: int = 200
    error: str = ""  # the body under a bad status, or else an error in mid-stream
    retry_after: str = ""
    garbage: bool = False
    hang: bool = False  # after the chunks, until the client goes
    delay: float = 0
    reasoning: str = ""
    prompt_tokens: int = 100


@dataclass
class Seen:
    body: dict
    headers: dict
    dropped: threading.Event = field(default_factory=threading.Event)

    @property
    def prompt(self):
        return "\n\n".join(message["content"] for message in self.body["messages"])

    @property
    def node(self):
        asked = [message["content"] for message in self.body["messages"] if message["role"] == "user"]
        task = asked[-1].rpartition("\n\n")[2]
        return next((node for node, words in TASKS.items() if re.search(words, task)), "finalize")

    @property
    def speaker(self):
        """Whose card the prompt holds, or whose notes it asks for."""
        if self.node == "summary":
            return self.prompt.rpartition("\n\nWrite ")[2].partition("'s notes")[0]
        cards = [
            row[8:] for row in self.body["messages"][1]["content"].split("\n") if row.startswith("You are ")
        ]
        return cards[0].split(",")[0].removesuffix(".") if cards else None

    @property
    def max_tokens(self):
        return self.body.get("max_tokens") or self.body["options"]["num_predict"]


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models = ["mock", "other"]
        self.owner = None  # "llamacpp" has samplers of its own
        self.template = STARTS_AFRESH
        self.pieces = []  # each token that was split off, by id; None hides the tokenizer
        self.seen = []
        self.replies = []  # for the next spoken lines; after them, `answer` decides
        self.answer = lambda seen: f"{seen.node.capitalize()} number {len(self.seen)}."
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def of(self, node, speaker=None):
        return [seen for seen in self.seen if seen.node == node and speaker in (None, seen.speaker)]

    def handle_error(self, request, address):
        """Clients hang up on purpose."""


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        models = self.server.models
        listed = [{"id": m, "owned_by": self.server.owner} for m in models]
        self.json(200, {"data": listed, "models": [{"model": m} for m in models]})

    def do_HEAD(self):
        self.send_error(404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            abilities = ["embedding" if "minilm" in body["model"] else "completion"]
            shown = {"capabilities": abilities, "template": self.server.template}
            return self.json(200, shown | {"model_info": {"llama.context_length": 32768}})
        if self.path == "/tokenize":
            return self.tokenize(body["content"])
        server, seen = self.server, Seen(body, dict(self.headers))
        server.seen.append(seen)
        reply = server.replies.pop(0) if server.replies and seen.node == "finalize" else server.answer(seen)
        reply = Reply([reply]) if isinstance(reply, str) else reply
        if reply.status != 200:
            return self.json(
                reply.status,
                {"error": reply.error if self.ollama else {"message": reply.error}},
                reply.retry_after,
            )
        self.send_response(200)
        self.end_headers()
        try:
            self.stream(reply)
        except OSError:
            seen.dropped.set()
        return None

    def tokenize(self, text):
        if (known := self.server.pieces) is None:
            return self.json(404, {"error": {"message": "Not found"}})
        tokens = list(enumerate(re.findall(r" ?\w{1,4}", text), len(known)))
        known += [piece for _, piece in tokens]
        return self.json(200, {"tokens": [{"id": n, "piece": piece} for n, piece in tokens]})

    @property
    def ollama(self):
        return self.path.startswith("/api/")

    def stream(self, reply):
        if reply.reasoning:
            self.piece({"content": "", "thinking": reply.reasoning, "reasoning_content": reply.reasoning})
        for chunk in reply.chunks:
            self.wait(reply.delay)
            self.piece({"content": chunk})
        self.wait(30 * reply.hang)
        if reply.garbage:
            self.row("{not json")
        elif reply.error:
            self.row(json.dumps({"error": reply.error if self.ollama else {"message": reply.error}}))
        elif reply.finish:
            self.piece({"content": ""}, reply)

    def wait(self, seconds):
        if not seconds:
            return
        with selectors.DefaultSelector() as selector:  # select() refuses a descriptor above 1023
            selector.register(self.connection, selectors.EVENT_READ)
            if selector.select(seconds):
                raise ConnectionResetError

    def piece(self, delta, last=None):
        if self.ollama:
            data = {"model": "mock", "message": {"role": "assistant", **delta}, "done": bool(last)}
            if last:
                data |= {"done_reason": last.finish, "prompt_eval_count": last.prompt_tokens, "eval_count": 7}
        else:
            data = {"id": "response-1", "choices": [{"delta": delta, "finish_reason": last and last.finish}]}
            if last:
                data["usage"] = {"prompt_tokens": last.prompt_tokens, "completion_tokens": 7}
        self.row(json.dumps(data))

    def row(self, text):
        self.wfile.write((f"{text}\n" if self.ollama else f"data: {text}\n\n").encode())

    def json(self, status, data, retry_after=""):
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())
