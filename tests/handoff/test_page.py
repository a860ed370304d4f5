from tests import forms


def create(agent, objective="Move the carts"):
    return agent.create_task(project="shop", objective=objective)["id"]


def only_task(agent):
    (task,) = agent.get_tasks()["tasks"]
    return task


def test_tasks_are_shown_by_state_with_their_holder(agent, person):
    held, failed = create(agent, "Held"), create(agent, "Failed")
    create(agent, "Waiting")
    agent.claim_task(agent="codex", task_id=held)
    agent.rest("POST", f"/tasks/{failed}/fail", reason="No access")
    page = person.get("/tasks")
    assert forms.texts(page, "#claimed .title, #claimed .badge") == ["Held", "● codex"]
    assert forms.texts(page, "#queued .title") == ["Waiting"]
    assert forms.texts(page, "#failed .title, #failed .passage") == ["Failed", "No access"]


def test_a_long_queue_is_counted_and_a_link_away(agent, person):
    for number in range(7):
        create(agent, f"Task {number}")
    whole = person.get("/tasks" + forms.link(person.get("/tasks"), "All 7"))
    assert forms.texts(whole, ".title") == [f"Task {number}" for number in range(7)]


def test_a_person_creates_a_task(team, agent, person):
    forms.send(person, "/tasks", "create", project="shop", objective="Move the carts", assigned_to="codex")
    task = only_task(agent)
    assert (task["requested_by"], task["assigned_to"]) == (team.caller.name, "codex")


def test_a_refused_task_keeps_what_was_typed(person):
    page = forms.send(person, "/tasks", "create", project="shop", objective="Move the carts", assigned_to="x" * 300)
    assert list(forms.errors(page, "create")) == ["assigned_to"]
    assert forms.values(page, "create")["objective"] == "Move the carts"


def test_reassigning_takes_a_task_from_its_holder(agent, person):
    task = create(agent)
    agent.claim_task(agent="codex")
    page = forms.send(person, f"/tasks?reassign={task}", "reassign", assigned_to="gemini")
    assert forms.texts(page, ".toast") == ["The task is queued for gemini."]


def test_reassigning_a_task_that_has_ended_meanwhile_says_so(agent, person):
    task = create(agent)
    path = f"/tasks?status=queued&reassign={task}"
    form = forms.values(person.get(path), "reassign")
    agent.rest("POST", f"/tasks/{task}/complete")
    assert "is now “completed by agent”" in forms.texts(person.post(path, form), ".error")[0]


def test_a_cancelled_task_can_be_reopened(agent, person):
    create(agent)
    forms.send(person, "/tasks", "cancel")
    assert only_task(agent)["status"] == "failed"
    forms.send(person, "/tasks", "reopen")
    assert only_task(agent)["status"] == "queued"


def test_a_viewer_is_shown_no_form(team, agent):
    create(agent)
    assert forms.texts(team.add_member(role="viewer").signed_in().get("/tasks"), "main form, .actions") == []


def test_an_old_page_does_not_take_back_what_was_completed(agent, person):
    task = create(agent)
    agent.claim_task(agent="codex")
    form = forms.values(person.get("/tasks"), "reopen")
    agent.rest("POST", f"/tasks/{task}/complete", result_context_ids=[result := agent.save("The carts are moved")])
    assert forms.texts(person.post("/tasks", form), ".error") == [
        "This has changed meanwhile, so nothing was done. The task is now “completed by codex”."
    ]
    assert only_task(agent)["result_context_ids"] == [result]
