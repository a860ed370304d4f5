"""Local HTTP servers that stand in for other people's."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.doors import unused_port

SYNONYMS = [("kitten", "feline"), ("lorry", "truck"), ("size",)]


class Receiver:
    """Keeps each JSON body posted to it. `respond` gives the status and the reply."""

    def __init__(self):
        self.port, self.bodies, self._server = unused_port(), [], None
        self.authorizations = []

    def respond(self, path, body):
        return 200, {}

    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                receiver.authorizations.append(self.headers["Authorization"])
                receiver.bodies.append(body)
                status, reply = receiver.respond(self.path, body)
                payload = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(payload)))
                self.send_header("Retry-After-Ms", "10")
                self.end_headers()
                self.wfile.write(payload)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self._server.handle_error = lambda *arguments: None  # a client that gave up waiting
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()


class LlmServer(Receiver):
    """Speaks OpenAI's protocol. `replies` maps a schema's name to what to answer in turn; the last one repeats."""

    def __init__(self):
        super().__init__()
        self.address, self.replies = f"http://127.0.0.1:{self.port}/v1", {}

    @staticmethod
    def schema_in(body):
        return json.loads(body["messages"][0]["content"].rpartition("of this schema: ")[2])

    def respond(self, path, body):
        if path.endswith("/embeddings"):
            topics = [[float(any(word in text for word in pair)) - 0.3 for pair in SYNONYMS] for text in body["input"]]
            return 200, {"data": [{"index": number, "embedding": vector} for number, vector in enumerate(topics)]}
        queue = self.replies.get(self.schema_in(body)["title"], [400])
        reply = queue.pop(0) if len(queue) > 1 else queue[0]
        if isinstance(reply, int):
            return reply, {"error": {"message": "no"}}
        if reply == "slow":
            time.sleep(1)
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else json.dumps(reply)}
        message["refusal"] = "no" if reply == "refusal" else None
        return 200, {
            "choices": [{"index": 0, "message": message, "finish_reason": "length" if reply == "cut" else "stop"}]
        }
