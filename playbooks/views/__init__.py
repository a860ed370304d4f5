"""The list of playbooks, and the editor of one."""
