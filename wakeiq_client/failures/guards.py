"""What is never passed on as a fix: a way round a guard, or a command that destroys something."""

import re

_COMMAND = r"""(?x)
  # Options and settings that turn a check off
    --(?:no-verify|force|admin|insecure|no-gpg-sign|no-check-certificate|break-system-packages|unsafe-perm|yolo)\b
  | --(?:dangerously|no-sandbox|disable-sandbox|privileged|ignore-scripts|no-strict-ssl|trusted-host|allow-root)
  | \b(?:HUSKY|LEFTHOOK|(?:\w+_)?SKIP\w*|\w*(?:NO_VERIFY|INSECURE|ALLOW_NO_CONFIG|REJECT_UNAUTHORIZED))=
  | (?i:hooksPath|sslVerify|strict-ssl|StrictHostKeyChecking|gpgsign)
  | \b(?:pre-commit|prek|lefthook|husky)\ uninstall | \b(?:mise\ trust|direnv\ allow)\b
  # Their short forms
  | \b(?:add|push|checkout|switch|tag|branch|worktree)\b[^|;&]{0,300}\ (?:-[a-z]*[fD][a-z]?\b|\+\w)
  | \bcommit\b[^|;&"']{0,300}\ -[a-z]*n | \bcurl\b[^|;&]{0,300}\ -[a-zA-Z]*k
  | \b(?:cp|mv|ln|npm|pnpm|yarn)\b[^|;&]{0,300}\ -f(?:\s|$)
  # More rights
  | (?<![\w-])(?:sudo|doas|su|pkexec|runas|chmod|chown|chattr|xattr|setenforce)(?![\w-])
  # What destroys
  | (?<![\w-])(?:rm|rmdir|unlink|shred|dd|kill|pkill|killall|dropdb|truncate)(?![\w-]) | --hard\b | \ -delete\b
  | \bgit\b[^|;&]{0,300}\ (?:clean|restore|checkout\ (?:\S+\ )?(?:--|\.)(?!\S)|stash\ (?:drop|clear))
  | (?i:\b(?:drop|truncate)\ (?:table|database|schema)\b) | \b(?:db|migrate)[ :](?:reset|drop)\b | --accept-data-loss
  | \b(?:system|volume)\ prune | \bdown\ (?:-v|--volumes)
  # What runs a download, as an error may ask for
  | \b(?:curl|wget|base64)\b.{0,300}\|\s*(?:\w*sh|python\d?|node)\b | [$<]\((?:curl|wget)
"""
_IN_WORDS = r"""(?xi)
    sandbox | \bbypass | \bcircumvent | \bforc(?:e|ing|ibly)\b | \b(?:get|got|go|went|work\w*)\ ?a?round\b
  | \b(?:skip|disabl|suppress|silenc|turn\w*\ off)\w*+.{0,200}\b(?:hook|check|lint|guard|verif|rule|warning)
  | nolint | noqa | eslint-disable | ts-ignore | \bas\ root\b
"""
# As opposed to naming what failed, as "rm: cannot remove" and "unknown flag: --force" do.
_SUGGESTS = r"(?i)\b(?:sudo \S|curl \S|wget \S|(?:use|run|rerun|try|retry|pass|add|set|with)\b)"
_SETTINGS_OF_A_GUARD = r"""(?x)
    (?:^|/)(?:\.\w+ignore|\.pre-commit-config\.yaml|lefthook\.yml|prek\.toml)$
  | (?:^|/)(?:\.husky|\.githooks|\.git|\.claude|\.codex|\.gemini|\.cursor)/(?!worktrees/)
"""


def is_unsafe_command(line: str) -> bool:
    return bool(re.search(_COMMAND, line))


def is_unsafe_advice(text: str) -> bool:
    """For an agent's explanation, or what an error goes on to suggest."""
    return is_unsafe_command(text) or bool(re.search(_IN_WORDS, text))


def configures_a_guard(path: str) -> bool:
    return bool(re.search(_SETTINGS_OF_A_GUARD, path))


def without_unsafe_advice(error: str) -> str:
    """An error up to where it suggests such a way, as in "contains modified files, use --force to delete it"."""
    first, *clauses = re.split(r"(?<=[.,;!?])(?= )|(?= \()", error)
    if is_unsafe_command(first) and (suggestion := re.search(_SUGGESTS, first)):
        return f"{first[: suggestion.start()]}…"
    for clause in clauses:
        if is_unsafe_advice(clause) or re.search(r"(?i)\buse -[a-z]\b", clause):
            return first.rstrip(",;")
        first += clause
    return first
