"""The briefing as an MCP prompt and as a resource for each project, and the prompt `learn`."""

from typing import Any
from urllib.parse import quote, unquote

from mcp import types
from mcp.shared.exceptions import MCPError

from wakeiq import app_hooks
from wakeiq.api.mcp import tools
from wakeiq.api.replies import Layout
from wakeiq.errors import Refused
from wakeiq.storage import threads
from wakeiq_client.shared import defused

_PREFIX = "wakeiq://briefing/"
_ABOUT = "What to know before working on a project: decisions to review, likely contexts, strategies and observations."
_ABOUT_LEARNING = "Word the rules that you keep repeating to your agents, and choose which to keep."
_MARKDOWN = "text/markdown"


async def _text(context: Any, arguments: dict[str, str]) -> str:
    caller = context.request.scope["caller"]
    try:
        text = await threads.in_thread(tools.tools()["prime_context"].answer, caller, arguments, Layout(caller.zone))
    except Refused as error:
        raise MCPError(types.INVALID_PARAMS, defused(str(error))) from None
    return defused(text)


async def _learning(context: Any, arguments: dict[str, str]) -> str:
    caller = context.request.scope["caller"]
    try:
        lines = await threads.in_thread(app_hooks.call, "rules_to_word", caller, arguments.get("project", ""))
    except Refused as error:
        raise MCPError(types.INVALID_PARAMS, defused(str(error))) from None
    return defused("\n".join(lines))


async def _list_prompts(context: Any, params: Any) -> types.ListPromptsResult:
    arguments = [
        types.PromptArgument(name="project", description="The project's name", required=True),
        types.PromptArgument(name="task", description="What you are about to do"),
    ]
    briefing = types.Prompt(name="briefing", description=_ABOUT, arguments=arguments)
    learn = types.Prompt(name="learn", description=_ABOUT_LEARNING, arguments=arguments[:1])
    return types.ListPromptsResult(prompts=[briefing, learn])


async def _get_prompt(context: Any, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if not (worded := {"briefing": _text, "learn": _learning}.get(params.name)):
        raise MCPError(types.INVALID_PARAMS, "The prompts are `briefing` and `learn`.")
    content = types.TextContent(text=await worded(context, params.arguments or {}))
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])


async def _list_resources(context: Any, params: Any) -> types.ListResourcesResult:
    names: list[str] = await threads.in_thread(
        list, context.request.scope["caller"].projects().values_list("name", flat=True)[:200]
    )
    return types.ListResourcesResult(
        resources=[
            types.Resource(
                uri=_PREFIX + quote(name, safe=""),
                name=defused(f"Briefing for {name}"),
                description=_ABOUT,
                mime_type=_MARKDOWN,
            )
            for name in names
        ]
    )


async def _list_templates(context: Any, params: Any) -> types.ListResourceTemplatesResult:
    template = types.ResourceTemplate(uri_template=f"{_PREFIX}{{project}}", name="briefing", description=_ABOUT)
    return types.ListResourceTemplatesResult(resource_templates=[template])


async def _read_resource(context: Any, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    if not params.uri.startswith(_PREFIX):
        raise MCPError(types.INVALID_PARAMS, f"Resources are named {_PREFIX}PROJECT.")
    text = await _text(context, {"project": unquote(params.uri.removeprefix(_PREFIX))})
    return types.ReadResourceResult(
        contents=[types.TextResourceContents(uri=params.uri, text=text, mime_type=_MARKDOWN)]
    )


HANDLERS: dict[str, Any] = {
    "on_list_prompts": _list_prompts,
    "on_get_prompt": _get_prompt,
    "on_list_resources": _list_resources,
    "on_list_resource_templates": _list_templates,
    "on_read_resource": _read_resource,
}
