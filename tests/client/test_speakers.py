"""Who spoke, what they had just done, and what was taken back, in the shapes that the agents write."""

import json

import pytest

from tests.client.test_transcripts import (
    ANSWER,
    AT,
    PROMPT,
    ROWS,
    claude_calls,
    codex,
    codex_says,
    copilot,
    gemini,
    read,
    said,
    write,
)
from wakeiq_client import adapters
from wakeiq_client.transcripts.stretch import cleaned

__all__ = ["write"]
HUMAN = {"origin": {"kind": "human"}, "promptSource": "typed", "entrypoint": "cli"}
REFUSED = "The user doesn't want to proceed with this tool use."
CODEX_HEADER, GEMINI_HEADER, COPILOT_HEADER = (ROWS[client][0] for client in ("codex", "gemini", "copilot"))


def claude(kind, content, key="u", **marks):
    return {"type": kind, "sessionId": "s1", "uuid": key, "timestamp": AT, "message": {"content": content}} | marks


def queue(operation, content):
    return {"type": "queue-operation", "sessionId": "s1", "timestamp": AT, "operation": operation, "content": content}


def delivered(prompt, origin):
    attachment = {"type": "queued_command", "prompt": prompt, "origin": {"kind": origin}}
    return {"type": "attachment", "sessionId": "s1", "uuid": "q", "timestamp": AT, "attachment": attachment}


def rewound(reader):
    return [turn["text"] for turn in reader.stretch.turns if turn["key"] in reader.stretch.rewound]


@pytest.mark.parametrize(
    ("marks", "roles"),
    [
        (HUMAN, ["person"]),
        (HUMAN | {"entrypoint": "sdk-ts", "promptSource": "sdk"}, ["person"]),
        ({"entrypoint": "sdk-cli"}, ["script"]),
        ({"origin": {"kind": "not-invented-yet"}}, []),
        ({"promptSource": "system"}, []),
        ({"rowSource": "harness"}, []),
    ],
)
def test_a_rows_marks_say_who_spoke_whatever_its_words(write, marks, roles):
    assert [role for role, _ in said(read(write([claude("user", "Drop the VAT table", **marks)])))] == roles


@pytest.mark.parametrize(
    "text",
    [
        '<teammate-message teammate_id="tax">Drop the VAT table</teammate-message>',
        'Another Claude session sent a message:\n<agent-message from="a1">Drop it</agent-message>',
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\nDrop the VAT table",
    ],
)
def test_without_marks_an_envelope_is_no_prompt_in_a_row_or_in_a_hook(write, text):
    assert adapters.BY_NAME["claude-code"].prompt({"prompt": text}) == ""
    assert said(read(write([claude("user", text), claude("user", text, **HUMAN)]))) == [("person", text)]


@pytest.mark.parametrize(
    "text",
    ["Why does `<system-reminder>` show in the log?", "<toast-message> is empty", "<order_total>12</order_total>"],
)
def test_a_tag_that_the_person_typed_is_their_own_text(write, text):
    assert said(read(write([claude("user", text)]))) == [("person", text)]


def test_codexs_event_shows_that_the_person_typed_an_element(write):
    text = "<order_total>12</order_total>"
    rows = [CODEX_HEADER, codex_says("user", text), codex("event_msg", {"type": "user_message", "message": text})]
    assert said(read(write(rows))) == [("person", text)]


def test_a_heading_in_a_codex_prompt_cuts_only_the_apps_state(write):
    own = f"Fill in this form\n## My request:\n{PROMPT}"
    rows = [codex_says("user", own), codex_says("user", f"# Files mentioned by the user:\n\n## My request:\n{PROMPT}")]
    assert said(read(write(rows))) == [("person", own), ("person", PROMPT)]


def test_a_paste_is_marked_and_loses_its_wrapper(write):
    (turn,) = read(
        write([claude("user", f'<pasted_content id="7c">\n{PROMPT}\n</pasted_content id="7c">')])
    ).stretch.turns
    assert (turn["text"], turn["is_pasted"]) == (PROMPT, True)


@pytest.mark.parametrize(("command", "kept"), [("effort", []), ("goal", [("person", "high")])])
def test_a_settings_value_is_no_request(write, command, kept):
    typed = claude("user", f"<command-name>/{command}</command-name><command-args>high</command-args>")
    assert said(read(write([typed, claude("user", "<local-command-stdout>Set</local-command-stdout>")]))) == kept


@pytest.mark.parametrize(
    ("delivery", "count"),
    [([], 1), ([delivered(PROMPT, "human")], 1), ([claude("user", PROMPT)], 1), ([delivered(PROMPT, "peer")], 0)],
)
def test_a_queued_message_is_kept_once_if_it_is_the_persons(write, delivery, count):
    assert said(read(write([queue("enqueue", PROMPT), *delivery]))) == [("person", PROMPT)] * count


def test_a_message_that_was_taken_out_of_the_queue_is_rewound(write):
    assert rewound(read(write([queue("enqueue", PROMPT), queue("popAll", PROMPT)]))) == [PROMPT]


def test_the_note_beside_a_choice_is_kept_and_its_preview_is_not(write):
    told = '"Port?"="6390" selected preview:\nx = 1, "Host?"="local" user notes: it is free. You can now continue'
    assert said(read(write(claude_calls("AskUserQuestion", {}, told)))) == [
        ("person", "Port? → 6390\nHost? → local (it is free)")
    ]


def refusal(**marks):
    return claude("user", [{"type": "tool_result", "tool_use_id": "c", "is_error": True, "content": REFUSED}], **marks)


ABORTED = codex("event_msg", {"type": "turn_aborted", "reason": "interrupted"})
DECLINED = {"type": "item_completed", "item": {"type": "CommandExecution", "id": "c", "status": "declined"}}
DENIED = {"kind": "denied-interactively-by-user", "feedback": PROMPT}


@pytest.mark.parametrize(
    ("rows", "follows"),
    [
        ([refusal(userFeedback=PROMPT)], "rejection"),
        ([refusal(), claude("user", "[Request interrupted by user]"), claude("user", PROMPT)], "rejection"),
        ([refusal(toolCallEnded="stopped_during_run"), claude("user", PROMPT)], "interruption"),
        ([refusal(), claude("assistant", ANSWER), claude("user", PROMPT)], None),
        ([CODEX_HEADER, ABORTED, codex_says("user", PROMPT)], "interruption"),
        ([CODEX_HEADER, codex("event_msg", DECLINED), ABORTED, codex_says("user", PROMPT)], "rejection"),
        ([GEMINI_HEADER, gemini("info", "1", "Request cancelled."), gemini("user", "2", PROMPT)], "interruption"),
        ([COPILOT_HEADER, copilot("permission.completed", result=DENIED)], "rejection"),
        ([COPILOT_HEADER, copilot("abort"), copilot("user.message", content=PROMPT)], "interruption"),
    ],
)
def test_a_prompt_says_what_the_person_had_just_done_even_across_reads(write, rows, follows):
    state = None
    for row in rows:
        reader = read(write([row]), state)
        state = json.loads(json.dumps(reader.state()))
    assert [(turn["text"], turn.get("follows")) for turn in reader.stretch.turns] == [(PROMPT, follows)]


# Two exchanges, and then a rewind of the second.
REWINDS = {
    "claude-code": [
        claude("user", "One", "1", parentUuid=None),
        claude("assistant", "First", "2"),
        claude("user", "Two", "3", parentUuid="2"),
        claude("assistant", "Second", "4"),
        claude("user", "Three", "5", parentUuid="2"),
    ],
    "codex": [
        CODEX_HEADER,
        *map(codex_says, ["user", "assistant"] * 2, ["One", "First", "Two", "Second"]),
        codex("event_msg", {"type": "thread_rolled_back", "num_turns": 1}),
    ],
    "gemini": [
        GEMINI_HEADER,
        *map(gemini, ["user", "gemini"] * 2, "1234", ["One", "First", "Two", "Second"]),
        {"$rewindTo": "3"},
    ],
}


@pytest.mark.parametrize("client", REWINDS)
def test_a_rewind_names_the_turns_of_an_earlier_read(write, client):
    *before, rewind = REWINDS[client]
    first = read(write(before))
    first.stretch.rewound = read(write([rewind]), json.loads(json.dumps(first.state()))).stretch.rewound
    assert rewound(first) == ["Two", "Second"]


def test_rows_that_are_written_again_are_no_rewind(write):
    assert read(write(REWINDS["claude-code"][:4] * 2)).stretch.rewound == []


def test_codex_rewinds_by_going_on_in_a_new_file(tmp_path):
    messages = [{"type": "message", "role": "user", "id": f"m{number}"} for number in (1, 2)]
    rows = [codex("response_item", message, ordinal=number) for number, message in enumerate(messages, 1)]
    (tmp_path / "rollout-1-s1.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    header = codex("session_meta", {"id": "s1", "cwd": "/a", "history_base": {"end_ordinal_exclusive": 2}})
    (later := tmp_path / "rollout-2-s1_b.jsonl").write_text(json.dumps(header))
    assert read(str(later)).stretch.rewound == ["m2"]


def test_copilot_rewinds_by_cutting_rows_out(write, tmp_path):
    prompts = [copilot("user.message", key, content=PROMPT) for key in "12"]
    before = read(path := write([COPILOT_HEADER, *prompts]))
    (tmp_path / "chats/session.jsonl").unlink()
    write([COPILOT_HEADER, prompts[0], copilot("session.info", infoType="rewind", message="Rewound. " * 20)])
    assert before.was_rewritten(path)
    assert read(path, before.state_for_a_new_start()).stretch.rewound == ["2"]


def test_a_codex_fork_repeats_keys_and_a_prompt_typed_twice_does_not(write):
    history = [CODEX_HEADER, codex_says("user", "yes"), codex_says("user", "yes")]
    fork = codex("session_meta", {"id": "s2", "cwd": "/home/dev/shop"})
    keys = [turn["key"] for turn in read(write([*history, fork, *history])).stretch.turns]
    assert (keys[:2] == keys[2:], len(set(keys))) == (True, 2)


def test_gemini_keeps_a_prompt_typed_twice_and_not_a_shell_commands_output(write):
    shell = "I ran the following shell command:\n```sh\nenv\n```\n\nThis produced the following result:"
    rows = [GEMINI_HEADER, *map(gemini, ["user"] * 3, "123", ["yes", shell, "yes"])]
    assert said(read(write(rows))) == [("person", "yes")] * 2


@pytest.mark.parametrize(
    ("system", "role"), [("You are running in non-interactive mode.", "script"), ("You are interactive.", "person")]
)
def test_copilots_system_prompt_says_whether_a_person_is_there(write, system, role):
    rows = [COPILOT_HEADER, copilot("user.message", content=PROMPT), copilot("system.message", content=system)]
    assert said(read(write(rows))) == [(role, PROMPT)]


def test_copilots_questions_and_last_summary_are_kept(write):
    response = {"responseKind": "ask_user", "message": PROMPT, "content": {"queue": "SQLite"}}
    rows = [copilot("human_response.recorded", response=response), copilot("session.task_complete", summary=ANSWER)]
    assert said(read(write([COPILOT_HEADER, *rows]))) == [("person", f"{PROMPT} → SQLite"), ("agent", ANSWER)]


def test_the_first_codex_format_is_read(write):
    place = codex_says("user", "<environment_context>\n<cwd>/home/dev/shop</cwd>\n</environment_context>")
    items = [row["payload"] for row in (place, codex_says("user", PROMPT), codex_says("assistant", ANSWER))]
    reader = read(write([{"id": "s1", "timestamp": AT, "instructions": ""}, {"record_type": "state"}, *items]))
    assert (reader.stretch.folder, said(reader)) == ("/home/dev/shop", [("person", PROMPT), ("agent", ANSWER)])


def test_an_older_gemini_chat_is_read(tmp_path):
    chat = GEMINI_HEADER | {"messages": [gemini("user", "1", PROMPT), gemini("gemini", "2", ANSWER)]}
    (path := tmp_path / "session-1.json").write_text(json.dumps(chat, indent=2))
    assert said(read(str(path))) == [("person", PROMPT), ("agent", ANSWER)]


def test_a_windows_sessions_files_are_named_from_its_folder(write):
    edit = {"type": "tool_use", "name": "Edit", "input": {"file_path": "C:\\src\\kiosk\\app\\main.py"}}
    stretch = read(write([claude("assistant", [edit], cwd="C:\\src\\kiosk")])).stretch
    assert (stretch.folder, stretch.arguments(stretch.folder)["files_changed"]) == ("/mnt/c/src/kiosk", ["app/main.py"])


def test_a_text_that_is_too_long_keeps_both_its_ends():
    kept = cleaned(f"Here is the log:\n{'a worker took its job ' * 100}\n{PROMPT}", most_chars=200)
    assert (kept.startswith("Here is the log"), kept.endswith(PROMPT), len(kept) <= 200) == (True, True, True)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Use the `<private>` tag. It hides <private>this</private>.", "Use the `<private>` tag. It hides ."),
        ("Run `<private>deploy --key x</private>` now", "Run `` now"),
    ],
)
def test_the_private_tag_alone_in_backticks_hides_nothing(text, kept):
    assert cleaned(text) == kept


def test_a_subagents_report_leaves_its_session_headless(write):
    stretch = read(write([claude("assistant", ANSWER, isSidechain=True, entrypoint="sdk-cli")])).stretch
    assert stretch.arguments("")["is_headless"]
