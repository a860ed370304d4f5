import { execFile } from "node:child_process";

export const WakeIQ = async ({ client, directory }) => {
  const briefed = new Set();
  const compacting = new Set();
  const parents = new Map(); // a subagent has a session of its own
  const reports = new Map(); // what each subagent said last

  // Resolves to the text to add, and to nothing if anything goes wrong: a hook never gets in the agent's way.
  const runHook = (name, session, fields) =>
    new Promise((resolve) => {
      const [program, ...rest] = HOOK.command;
      const child = execFile(program, rest, { timeout: HOOK.timeout }, (error, printed) => {
        try {
          const { text, systemMessage } = JSON.parse(printed);
          resolve(text);
          if (systemMessage) client.tui.showToast({ body: { message: systemMessage, variant: "info" } }).catch(() => {});
        } catch {
          resolve("");
        }
      });
      const who = parents.has(session) ? { session_id: parents.get(session), agent_id: session } : { session_id: session };
      child.stdin.on("error", () => resolve(""));
      child.stdin.end(JSON.stringify({ hook_event_name: name, cwd: directory, ...who, ...fields }));
    });

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        const { id, parentID } = properties.info;
        parents.set(id, parents.get(parentID) ?? parentID);
      } else if (type === "session.compacted") {
        compacting.delete(properties.sessionID);
      } else if (type === "session.idle") {
        const report = reports.get(properties.sessionID);
        reports.delete(properties.sessionID);
        compacting.delete(properties.sessionID);
        if (report) await runHook("Stop", properties.sessionID, { last_assistant_message: report });
      }
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const added = [];
      if (!briefed.has(sessionID) && !parents.has(sessionID)) {
        briefed.add(sessionID);
        added.push(await runHook("SessionStart", sessionID, {}));
      }
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      const fields = { prompt: typed.join("\n"), is_headless: process.argv.includes("run") };
      added.push(await runHook("UserPromptSubmit", sessionID, fields));
      const text = added.filter(Boolean).join("\n\n");
      if (text) {
        // Parts are ordered by id. A synthetic one reaches the model, and is not shown as the person's words.
        const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}w`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!HOOK.tools.includes(tool)) return;
      const fields = { tool_name: tool, tool_input: args, output: result.output, exit_status: result.metadata?.exit };
      const text = await runHook("PostToolUse", sessionID, fields);
      if (text) result.output += `\n\n${text}`;
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      compacting.add(sessionID);
      briefed.delete(sessionID);
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (parents.has(sessionID)) reports.set(sessionID, text);
      else if (compacting.has(sessionID)) await runHook("PostCompact", sessionID, { compact_summary: text });
      else await runHook("Stop", sessionID, { last_assistant_message: text });
    },
  };
};
