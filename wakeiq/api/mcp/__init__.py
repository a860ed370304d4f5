"""The MCP door: every operation with a toolset, as a tool over stateless Streamable HTTP."""

from importlib import import_module

from pydantic import BaseModel

# The SDK declares every message of three revisions. Building each model only at its first use saves 6 MB.
BaseModel.model_config["defer_build"] = True
import_module("mcp")
del BaseModel.model_config["defer_build"]
