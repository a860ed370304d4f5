"""Generate, reflect and curate: played by the calling agent, or by the configured LLM."""
