from brain.sessions.command import Command as Command
