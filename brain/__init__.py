"""Everything that needs more than one of contexts, the timeline and playbooks."""
