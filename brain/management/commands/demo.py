from brain.demo.command import Command as Command
