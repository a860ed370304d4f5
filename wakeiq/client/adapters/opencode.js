import { execFile } from "node:child_process";

export const WakeIQ = async ({ client, directory }) => {
  const briefed = new Set();

  // Resolves to the text to add, and to nothing if anything goes wrong: a hook never gets in the agent's way.
  const runHook = (name, session, fields) =>
    new Promise((resolve) => {
      const [program, ...rest] = HOOK.command;
      const child = execFile(program, rest, { timeout: HOOK.timeout }, (error, printed) =>
        resolve(error || !printed ? "" : JSON.parse(printed).text),
      );
      child.stdin.on("error", () => resolve(""));
      child.stdin.end(JSON.stringify({ hook_event_name: name, session_id: session, cwd: directory, ...fields }));
    });

  const typedText = (parts) =>
    parts
      .filter((part) => part.type === "text" && !part.synthetic)
      .map((part) => part.text)
      .join("\n");

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const added = [];
      if (!briefed.has(sessionID)) {
        briefed.add(sessionID);
        added.push(await runHook("SessionStart", sessionID, {}));
      }
      added.push(await runHook("UserPromptSubmit", sessionID, { prompt: typedText(parts) }));
      const text = added.filter(Boolean).join("\n\n");
      if (text) {
        // Parts are ordered by id. A synthetic one reaches the model, and is not shown as the person's words.
        const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}w`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (tool !== "bash") return;
      const fields = { tool_name: tool, tool_input: args, output: result.output, exit_status: result.metadata?.exit };
      const text = await runHook("PostToolUse", sessionID, fields);
      if (text) result.output += `\n\n${text}`;
    },

    event: async ({ event }) => {
      if (event.type !== "session.compacted") return;
      const { sessionID } = event.properties;
      briefed.delete(sessionID);
      const { data: messages } = await client.session.messages({ path: { id: sessionID } });
      const summary = messages?.findLast(({ info }) => info.role === "assistant" && info.summary);
      if (summary) await runHook("PostCompact", sessionID, { compact_summary: typedText(summary.parts) });
    },
  };
};
