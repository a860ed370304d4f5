def test_observe_passes_its_input_on(connected, agent, repository):
    assert connected.run("observe", input="CPU 75%\n", cwd=repository) == "CPU 75%\n"
    connected.run("observe", "--manifests", cwd=repository)
    assert [one["name"] for one in agent.get_entity_history(project="acme/api")["matches"]] == ["cpu", "node"]
