from tests.doors import eventually
from tests.receivers import LlmServer


def test_the_llm_improves_only_what_the_caller_left_out(agent, llm):
    llm.replies = {"Description": [{"summary": "Better words", "tags": ["Cache"], "action_type": "research"}]}
    saved = agent.save("Some rambling text", action_type="decision")
    context = eventually(lambda: (one := agent.get_context(snapshot_id=saved))["enrichment"] == "done" and one)
    assert (context["summary"], context["tags"], context["action_type"]) == ("Better words", ["cache"], "decision")
    assert agent.search("rambling", tags="cache") == [saved]


def test_a_stray_key_turns_nothing_on(install):
    server = LlmServer().start()
    wakeiq = install(OPENAI_API_KEY="anything", OPENAI_BASE_URL=server.address)
    agent = wakeiq.start()
    agent.save("lorry")
    agent.ace_generate(project="shop", query="anything")
    wakeiq.stop()
    server.stop()
    assert server.bodies == []


def test_a_cut_summary_loses_nothing(install):
    server = LlmServer().start()
    server.replies = {"Description": ['{"summary": "cut']}
    wakeiq = install(OPENAI_API_KEY="anything", OPENAI_BASE_URL=server.address)
    agent = wakeiq.start(LLM_PROVIDER="openai", WAKEIQ_EMBEDDING_MODEL="llm")
    agent.save("lorry")
    saved = agent.save("The kitten is called Miso")
    eventually(lambda: agent.get_context(snapshot_id=saved)["enrichment"].startswith("failed"))
    wakeiq.stop(kill=True)
    agent = wakeiq.start()
    agent.indexed()
    assert agent.search("feline") == [saved]
    server.stop()
    assert agent.search("Miso") == [saved]
    assert "not whole JSON" in agent.text("get_context", snapshot_id=saved)
