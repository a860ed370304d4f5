from wakeiq.management import acting
from wakeiq_client.shared import review_command


class Command(acting.Command):
    definition = review_command.COMMAND
