from brain.transfer.export_command import Command as Command
