from tests.doors import ago


def test_each_mode_has_its_order_and_layout(agent):
    rows = [
        {"content": "Cache spike, deferred", "timestamp": ago(days=90), "author_type": "ai-agent"},
        {"content": "Cache in Valkey", "timestamp": ago(days=2), "rationale": "no licence fee", "author_type": "human"},
        {"content": "Cache warmed", "timestamp": ago(hours=2)},
    ]
    spike, choice, warmed = agent.save_all([row | {"action_type": "conversation"} for row in rows])
    assert agent.load(personality_mode="prophet") == [warmed, choice, spike]
    agent.get_context(snapshot_id=spike)
    assert agent.load(personality_mode="Archaeologist") == [choice, warmed, spike]
    assert agent.search("cache", personality_mode="archaeologist") == [choice, warmed, spike]
    assert "never accessed · tier: ARCHIVED" in agent.text("load_context", personality_mode="archaeologist")
    agent.record_use(snapshot_ids=[choice])
    agent.record_use(snapshot_ids=[choice])
    assert agent.search("cache", personality_mode="prophet")[0] == choice
    assert "**Prediction score: 0." in agent.text("load_context", personality_mode="prophet")
    assert agent.load(personality_mode="auditor") == [choice, spike, warmed]
    assert "### human · agent" in agent.text("load_context", personality_mode="auditor")
    assert agent.text("load_context", personality_mode="minimalist", limit=2) == "Cache warmed\n\nCache in Valkey"
    assert "Action: conversation — no licence fee" in agent.text("load_context")
