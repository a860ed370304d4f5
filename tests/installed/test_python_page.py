"""docs/python.md, with the client alone, the frameworks that it shows, and a scripted model."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PAGE = (HERE.parents[1] / "docs/python.md").read_text()
FIRST, PLAIN, AGENTS_SDK, LANGGRAPH = re.findall(r"^```python\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
DECISION = "Refunds go through the ledger, never straight to Stripe"


@pytest.fixture(scope="module")
def python(uv, source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("frameworks")
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, source / "wakeiq_client", "-r", HERE / "frameworks.txt")
    return folder / "bin/python"


def scripted(path, body):
    """It calls a tool if it has one, and then answers with how many messages it was sent."""
    about = {"id": "reply", "model": "scripted"}
    if path.endswith("/chat/completions"):
        message = {"role": "assistant", "content": f"Answer {len(body['messages'])}"}
        return 200, about | {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    if len(body["input"]) == 1:
        call = {"name": body["tools"][0]["name"], "arguments": '{"query": "refunds"}', "call_id": "call"}
        return 200, about | {"output": [{"type": "function_call", "id": "item", **call}]}
    text = {"type": "output_text", "text": f"Answer {len(body['input'])}", "annotations": []}
    message = {"type": "message", "id": "item", "role": "assistant", "status": "completed", "content": [text]}
    return 200, about | {"output": [message]}


@pytest.mark.parametrize(
    ("example", "conversation", "times_told"),
    [
        (PLAIN, ["How do we refund an order?", "Answer 2", "And a part of one?", "Answer 4"], 1),
        (AGENTS_SDK, ["May I refund straight from Stripe?", "Answer 3"], 2),  # by the briefing, and by its search
        (LANGGRAPH, ["Where do refunds go?", "Answer 2"], 1),
    ],
    ids=["plain", "agents-sdk", "langgraph"],
)
def test_the_model_is_told_and_the_conversation_is_kept(
    python, agent, receiver, tmp_path, example, conversation, times_told
):
    receiver.respond = scripted
    environment = {
        "HOME": str(tmp_path),
        "WAKEIQ_URL": f"http://127.0.0.1:{agent.port}",
        "WAKEIQ_TOKEN": agent.token,
        "OPENAI_BASE_URL": f"http://127.0.0.1:{receiver.start().port}/v1",
        "OPENAI_API_KEY": "none",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
    }
    done = subprocess.run([python, "-Ic", FIRST + example], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(DECISION)
    assert json.dumps(receiver.bodies[-1]).count(DECISION) == times_told
    (session,) = agent.rest("GET", "/sessions")["sessions"]
    assert [turn["content"] for turn in agent.rest("GET", f"/sessions/{session['id']}")["contexts"]] == conversation


def test_a_type_checker_knows_the_installed_client(python, tmp_path):
    (tmp_path / "use.py").write_text(
        "from wakeiq_client.sdk import AsyncMemory\n"
        "async def use(memory: AsyncMemory) -> int:\n"
        "    await memory.save('A note', pined=True)\n"
        "    return (await memory.search('note', limit=1))['contexts'][0]['summary']\n"
    )
    checker = [sys.executable, "-m", "mypy", "--python-executable", python, "use.py"]
    printed = subprocess.run(checker, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r"use.py:(\d+): error: .*\[(.*)\]", printed) == [("3", "call-arg"), ("4", "return-value")]
