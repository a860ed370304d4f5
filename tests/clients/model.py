"""A model that follows a script, for the four protocols that the agents speak. It keeps all that it is sent."""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_numbers = itertools.count()


@dataclass
class Say:
    text: str
    tokens: int = 10  # of context, as reported to the agent; a great many make it compact


@dataclass
class Call:
    tool: str  # the end of its name will do, since each agent puts something else before an MCP tool's
    arguments: dict
    fields: dict = field(default_factory=dict)  # what else the Responses protocol should say about it
    tokens: int = 10


@dataclass
class Request:
    body: dict
    tools: list[str]

    @property
    def text(self):
        """Every string in it."""
        return "\n".join(_strings(self.body))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


class Messages:
    """Anthropic's."""

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools", [])]

    def events(self, step, tool):
        if tool:
            block = {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
        usage = {"input_tokens": step.tokens, "output_tokens": 1}
        message = {"id": f"msg_{next(_numbers)}", "role": "assistant", "model": "scripted", "content": []}
        return [
            {"type": "message_start", "message": message | {"type": "message", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    """OpenAI's newer one. Tools may also arrive as the result of a search for them."""

    def tools(self, body):
        listed = [tool for holder in (body, *body["input"]) for tool in holder.get("tools", [])]
        return [inner.get("name", inner["type"]) for tool in listed for inner in tool.get("tools", [tool])]

    def events(self, step, tool):
        if tool:
            call = {"type": "function_call", "name": tool, "arguments": json.dumps(step.arguments)}
            item = call | {"call_id": f"call_{next(_numbers)}"} | step.fields
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
        usage = {"input_tokens": step.tokens, "output_tokens": 1, "total_tokens": step.tokens + 1}
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{next(_numbers)}", "usage": usage}},
        ]


class ChatCompletions:
    """OpenAI's older one."""

    def tools(self, body):
        return [tool[tool["type"]]["name"] for tool in body.get("tools", [])]

    def events(self, step, tool):
        if tool:
            function = {"name": tool, "arguments": json.dumps(step.arguments)}
            delta = {
                "tool_calls": [{"index": 0, "id": f"call_{next(_numbers)}", "type": "function", "function": function}]
            }
        else:
            delta = {"content": step.text}
        choice = {"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": "tool_calls" if tool else "stop"}
        usage = {"prompt_tokens": step.tokens, "completion_tokens": 1, "total_tokens": step.tokens + 1}
        chunk = {"id": f"chat_{next(_numbers)}", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
        return [chunk | {"choices": [choice], "usage": usage}]


class GenerateContent:
    """Google's."""

    def tools(self, body):
        return [one["name"] for tool in body.get("tools", []) for one in tool.get("functionDeclarations", [])]

    def events(self, step, tool):
        part = {"functionCall": {"name": tool, "args": step.arguments}} if tool else {"text": step.text}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


_PROTOCOLS = {
    "/messages": Messages(),
    "/responses": Responses(),
    "/chat/completions": ChatCompletions(),
    ":streamGenerateContent": GenerateContent(),
}


class ScriptedModel:
    """Each request that offers tools takes the script's next step. Any other, for a title or a summary, gets `aside`.

    It is the agents' proxy too, and refuses to be one, so that nothing leaves the machine.
    """

    def __init__(self):
        self.script, self.requests, self.aside = [], [], "Fine."
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self._server.handle_error = lambda *arguments: None  # an agent that has left
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, protocol, body):
        tools = protocol.tools(body)
        if not tools:
            return protocol.events(Say(self.aside), None)
        self.requests.append(Request(body, tools))
        step = self.script.pop(0) if self.script else Say(self.aside)
        if isinstance(step, Say):
            return protocol.events(step, None)
        matching = sorted((name for name in tools if name.endswith(step.tool)), key=len)
        return protocol.events(step, matching[0] if matching else step.tool)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        protocol = next((protocol for ending, protocol in _PROTOCOLS.items() if path.endswith(ending)), None)
        if not protocol or not path.startswith("/"):
            self.send_error(404)
            return
        stream = ""
        for event in self.server.model.answer(protocol, json.loads(sent)):
            if "type" in event:
                stream += f"event: {event['type']}\n"
            stream += f"data: {json.dumps(event)}\n\n"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream.encode())

    def do_GET(self):
        self.send_error(404)

    do_CONNECT = do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
