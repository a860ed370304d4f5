"""Write tools.md from the declared operations: python docs/generate_tools.py"""

import json
import os
import tempfile
from pathlib import Path

import django

PAGE = Path(__file__).with_name("tools.md")
_OPENING = """\
# Tools and routes

<!-- Written by generate_tools.py from the declared operations. Change those, then run it again. -->

Each MCP tool is also a route under `/api/v1`. [REST](rest.md) covers tokens, errors and the options in the MCP URL.
By default an agent's tool list has {listed}. `?toolsets=` in the URL lists others.

- **Bold** arguments are required. Those in *italics* work, but are left out of the tool list to keep it short.
- camelCase names work too, and so do lists, objects and numbers sent as strings. Null counts as not given.
- Over MCP the reply is Markdown. The fields named here are those of the JSON result, which also has `notes`."""


def _kind(field: dict) -> str:
    if "enum" in field:
        return ", ".join(f"`{choice}`" for choice in field["enum"])
    if "items" in field:
        return f"list of {_kind(field['items'])}"
    if "properties" in field:
        return f"`{{{', '.join(field['properties'])}}}`"
    return field.get("type", "any")


def _arguments(schema: dict) -> str:
    rows = ["| Argument | Type | Default | Notes |", "|---|---|---|---|"]
    required = schema.get("required", [])
    for name, field in sorted(schema.get("properties", {}).items(), key=lambda entry: entry[0] not in required):
        mark = "**" if name in required else "*" if field.get("x-unlisted") else ""
        default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
        rows.append(f"| {mark}`{name}`{mark} | {_kind(field)} | {default} | {field.get('description', '')} |")
    return "\n".join(rows) if len(rows) > 2 else "It takes no arguments."


def page() -> str:
    from wakeiq.api.mcp.tools import DAILY, TOOLSETS
    from wakeiq.api.operations import all_operations, flat_schema

    operations = sorted(all_operations().values(), key=lambda one: one.name)
    groups = {toolset: [one for one in operations if one.toolset == toolset] for toolset in TOOLSETS}
    groups["REST only"] = [one for one in operations if not one.toolset]
    contents = [
        f"| {title} | {', '.join(f'[`{one.name}`](#{one.name})' for one in group)} |" for title, group in groups.items()
    ]
    blocks = [
        _OPENING.format(listed=", ".join(f"`{name}`" for name in DAILY)),
        "\n".join(["| Toolset | Operations |", "|---|---|", *contents]),
    ]
    for title, group in groups.items():
        blocks.append(f"## {title[0].upper()}{title[1:]}")
        for one in group:
            fields = [name for name, field in one.result.model_fields.items() if name != "notes" and not field.exclude]
            blocks += [
                f"### {one.name}",
                f"`{one.method} {one.path}` ({one.effect}). {one.description}",
                _arguments(flat_schema(one.arguments)),
                *([f"Returns {', '.join(f'`{name}`' for name in fields)}."] if fields else []),
            ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:  # loading the settings would otherwise make a real data folder
        os.environ.update(DJANGO_SETTINGS_MODULE="wakeiq.settings", WAKEIQ_DATA_DIR=folder)
        django.setup()
        PAGE.write_text(page(), encoding="utf-8")
