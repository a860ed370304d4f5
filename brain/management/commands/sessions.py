from wakeiq.management import acting
from wakeiq_client.shared import sessions_command


class Command(acting.Command):
    definition = sessions_command.COMMAND
