import json

from tests.doors import commit
from wakeiq.client import manifests
from wakeiq.client.repository import Repository


def test_manifests_give_exact_direct_versions_only(tmp_path):
    lock = {
        "": {"dependencies": {"vite": "^5"}},
        "node_modules/vite": {"version": "5.4.11"},
        "node_modules/esbuild": {"version": "0.21.5"},
    }
    files = {
        ".nvmrc": "lts/*",
        ".tool-versions": "nodejs 20.11.1\r\nruby latest\r\n",
        "package.json": '{"packageManager": "pnpm@9.1.0+sha256.abc", "dependencies": {"zod": "^3"}}',
        "package-lock.json": json.dumps({"packages": lock}),
        "yarn.lock": '"zod@^3", zod@^3.1:\n  version "3.24.1"\n',
        "pnpm-lock.yaml": "    dependencies:\n      '@scope/ui':\n        specifier: ^1\n        version: 1.2.0(a@1)\n",
        "requirements.txt": "django==5.2.1\nnumpy>=2\nflask==3.*\n",
        "pyproject.toml": 'dependencies = ["httpx"]',
        "uv.lock": '[[package]]\nname = "httpx"\nversion = "0.28.1"\n\n[[package]]\nname = "h11"\nversion = "0.16.0"\n',
        "go.mod": "go 1.22\nrequire (\n\texample.com/a v1.2.3\n\texample.com/b v1.0.0 // indirect\n)\n",
    }
    assert manifests.versions(Repository(str(commit(tmp_path, "Start", files)))) == {
        "node": "20.11.1",
        "pnpm": "9.1.0",
        "vite": "5.4.11",
        "zod": "3.24.1",
        "@scope/ui": "1.2.0",
        "django": "5.2.1",
        "httpx": "0.28.1",
        "go": "1.22",
        "example.com/a": "1.2.3",
    }


def test_observe_passes_its_input_on(connected, agent, repository):
    assert connected.run("observe", input="CPU 75%\n", cwd=repository) == "CPU 75%\n"
    connected.run("observe", "--manifests", cwd=repository)
    assert [one["name"] for one in agent.get_entity_history(project="acme/api")["matches"]] == ["cpu", "node"]
