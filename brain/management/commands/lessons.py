from brain.lessons.command import Command as Command
