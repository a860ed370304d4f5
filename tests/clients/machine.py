"""A developer's machine: a home, a repository, WakeIQ with some notes in it, and agents that use them."""

import os

from tests.client.hooks import choose_port
from tests.doors import Agent, Installation, commit, git

PROJECT = "acme/shop"
STANDING_NOTE = "Always install packages with pnpm"
ABOUT_ROUNDING = "Invoices round half to even in the billing module, since the bank does"
ABOUT_REDIS = "Fixed ECONNREFUSED on redis port 6390 by starting the cache container"
ABOUT_THE_SCHEMA = "src/schema.ts is generated: edit schema.sql and run the generator instead"
_FILES = {
    "src/schema.ts": "export {}\n",
    ".nvmrc": "18.20.4\n",
    "adding.test.js": 'require("node:test").test("adds", () => {});\n',
    "rounding.test.js": 'require("node:test").test("rounds", () => {});\n',
    # It does not look like an error, so only the exit status says that it is one.
    "cache.js": 'console.log("redis port 6390: ECONNREFUSED");\nprocess.exit(3);\n',
}


class Machine:
    def __init__(self, folder, model):
        self.model = model
        self.wakeiq = Installation(folder)
        # An agent starts the server with an environment of its own, so the settings are in their file.
        self.wakeiq.environment = {
            "HOME": str(self.wakeiq.home),
            "PATH": os.defpath,
            "WAKEIQ_DATA_DIR": str(self.wakeiq.data_dir),
        }
        self.wakeiq.data_dir.mkdir(0o700)
        (self.wakeiq.data_dir / "wakeiq.env").write_text("WAKEIQ_EMBEDDING_MODEL=none\n")
        choose_port(self.wakeiq)
        self.repository = commit(folder / "shop", "Start", _FILES)
        git(self.repository, "remote", "add", "origin", f"git@github.com:{PROJECT}.git")

    def fill(self):
        """Leaves the server running. The later notes keep the first ones out of the briefing."""
        self.wakeiq.start()
        self.memory.save_all([ABOUT_ROUNDING, ABOUT_REDIS, ABOUT_THE_SCHEMA], project=PROJECT)
        self.memory.save_all([f"Translated help page {number} into Welsh" for number in range(20)], project=PROJECT)
        self.memory.update_context(snapshot_id=self.memory.save(STANDING_NOTE, project=PROJECT), pinned=True)

    @property
    def memory(self):
        return Agent(self.wakeiq.port, self.wakeiq.token)

    def install(self, kind):
        return kind(self.wakeiq.home, self.repository, self.model)

    def connect(self, kind):
        agent = self.install(kind)
        for name in (agent.name, *agent.neighbours):
            self.wakeiq.run("connect", name)
        return agent

    def observed(self):
        return {one["name"]: one["value"] for one in self.memory.get_entity_history(project=PROJECT)["matches"]}

    def texts(self):
        return [card["summary"] for card in self.memory.load_context(project=PROJECT, limit=100)["contexts"]]

    def sessions(self):
        return self.memory.rest("GET", "/sessions")["sessions"]

    def said_in(self, session):
        """What was kept of the conversation, without the notes that were saved in it."""
        contexts = self.memory.rest("GET", f"/sessions/{session['id']}")["contexts"]
        return [context["content"] for context in contexts if context["origin"] == "captured"]

    def close(self):
        self.wakeiq.stop()
