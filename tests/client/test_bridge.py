import pytest

from tests.client.hooks import over_stdio


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_cyrillic_survives_the_bridge_under_cp1252(connected, mode):
    async def calls(client):
        await client.call_tool("save_context", {"project": "shop", "content": "Привет"})
        return (await client.call_tool("load_context", {"project": "shop"})).content[0].text

    assert "Привет" in over_stdio(connected, calls, mode)
