"""Generated input never gets a 500, through REST or MCP."""

import json

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st

from wakeiq.api.mcp.tools import tools
from wakeiq.api.operations import all_operations
from wakeiq.api.rest import api
from wakeiq.errors import FAILED

AWKWARD = [
    "",
    " ",
    "\0",
    "\ud800",
    "-1",
    "1e999",
    "NaN",
    "0001-01-01",
    "9999-12-31",
    "999 years ago",
    "[",
    "[[]]",
    "{}",
    "%",
    "9" * 30,
]
ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(max_size=20)
    | st.sampled_from(AWKWARD),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["operation", "content", "bullet", "x"]), inner)
    ),
    max_leaves=4,
)


@pytest.fixture
def known(agent):
    """Names that exist, so that generated calls get past the first lookup."""
    saved = agent.save("Stay on Node 18", assumes="cpu < 9")
    agent.observe_all("cpu", [1, 2])
    agent.add("A rule")
    return {
        "project": "shop",
        "context_id": "shop",
        "snapshot_id": saved,
        "snapshot_ids": [saved],
        "entity": "cpu",
        "query": "node",
        "content": "x",
        "text": "CPU 5%",
        "observation_type": "metric",
        "value": 1,
        "trajectory": "x",
        "delta_operations": [{"operation": "ADD", "bullet": "x"}],
    }


@pytest.mark.parametrize("name", tools())
def test_no_tool_fails(agent, known, name):
    fields = list(tools()[name].arguments.model_fields)

    @settings(max_examples=40)
    @given(st.dictionaries(st.sampled_from(fields), ANYTHING, min_size=1, max_size=2))
    def call(arguments):
        arguments = {field: known[field] for field in fields if field in known} | arguments
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        status, reply = agent.http("POST", "/mcp", message)
        has_half_a_pair = "\\ud800" in json.dumps(arguments)  # which the SDK refuses as no JSON
        assert status == 200 or (status == 400 and has_half_a_pair), reply
        assert FAILED not in reply

    call()


@pytest.fixture(scope="module")
def schema(port):
    return schemathesis.openapi.from_dict(json.loads(json.dumps(api.get_openapi_schema())))


@pytest.mark.parametrize("name", all_operations())
def test_no_route_fails(agent, known, schema, name):
    operation = all_operations()[name]

    @settings(max_examples=12)
    @given(schema[f"/api/v1{operation.path}"][operation.method].as_strategy(), st.booleans())
    def call(case, names_exist):
        for part in (case.path_parameters, case.query, case.body) if names_exist else ():
            if isinstance(part, dict):
                part.update(
                    {key: known[key] for key in ("project", "context_id", "snapshot_id", "entity") if key in part}
                )
        response = case.call(
            base_url=f"http://127.0.0.1:{agent.port}", headers={"Authorization": f"Bearer {agent.token}"}
        )
        assert response.status_code < 500, response.text

    call()


def test_each_limit_is_refused_under_a_cap_on_memory(install):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("capping another process's memory needs Linux")
    wakeiq = install()
    agent = wakeiq.start()
    resource.prlimit(wakeiq.process.pid, resource.RLIMIT_DATA, (700 * 2**20,) * 2)
    point, many = {"entity": "x", "observation_type": "state", "value": "1"}, [str(number) for number in range(101)]
    past_the_limit = [
        ("/contexts", {"content": "x" * (2**20 + 1)}, "1 MiB"),
        ("/observations/extract", {"text": "x" * (2**20 + 1)}, "1 MiB"),
        *(("/contexts", {"content": "x", name: many}, "100") for name in ("tags", "files", "dependencies", "assumes")),
        ("/contexts", {"content": "x", "metadata": {"a": "x" * 2**16}}, "64 KiB"),
        ("/contexts/batch", {"contexts": [{}] * 900_000}, "1000"),
        ("/observations", {"observations": [point] * 10_001}, "10000"),
        ("/observations/single", point | {"value": "x" * 1001}, "1000"),
        ("/playbook/deltas", {"delta_operations": [{"operation": "ADD", "bullet": "x"}] * 10_001}, "10000"),
        ("/playbook/deltas", {"delta_operations": [{"operation": "ADD", "bullet": "x" * 8001}]}, "8000"),
        ("/briefings", {"limit": 101}, "100"),
    ]
    for path, arguments, limit in past_the_limit:
        where = {"context_id" if "playbook" in path else "project": "shop"}
        assert limit in agent.rest("POST", path, 422, **where, **arguments)["detail"]
    assert agent.http("POST", "/api/v1/contexts", b"[" * 2**21)[0] == 422
    assert agent.http("POST", "/settings/data", b"", **{"Content-Length": str(2**31 + 1)})[0] == 413
    assert agent.rest("GET", "/projects")["projects"] == []
