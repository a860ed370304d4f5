"""The MCP door: every operation with a toolset, as a tool over stateless Streamable HTTP."""
