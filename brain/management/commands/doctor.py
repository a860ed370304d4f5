from typing import Any

from brain import doctor
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.management import base
from wakeiq.storage import db


class Command(base.Command):
    help = "Check the installation by really saving and searching, and say how to mend what is wrong."
    needs_database = False

    def handle(self, **options: Any) -> None:
        faults = 0
        for check in doctor.CHECKS:
            try:
                with db.explained_errors():
                    verdict, found = "ok   ", check()
            except (Refused, OSError) as error:
                verdict, found, faults = "WRONG", str(error), faults + 1
            self.stdout.write(f"{verdict} {check.__name__.replace('_', ' ')}: {found}")
            if verdict == "WRONG" and check is doctor.database:
                break
        if faults:
            raise Refused(f"{counted(faults, 'thing')} to mend.")
