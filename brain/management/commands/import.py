from brain.transfer.import_command import Command as Command
