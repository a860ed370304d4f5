from wakeiq.management import acting
from wakeiq_client.shared import lessons_command


class Command(acting.Command):
    definition = lessons_command.COMMAND
