import pytest

from brain.transfer import imports
from brain.transfer.items import Options, Report


@pytest.fixture
def bring(team, tmp_path):
    """Imports a path, or bytes under a file name. The report gets the list of what was not taken."""

    def run(source, content=None, into=team, **options):
        if content is not None:
            (source := tmp_path / source).write_bytes(content if isinstance(content, bytes) else content.encode())
        skips, notices = [], []
        report = Report(on_skip=skips.append, on_notice=notices.append)
        imports.run(into.caller, source, Options(into.caller.zone, **{"project": "shop"} | options), report)
        report.skips, report.notices = skips, notices
        return report

    return run


@pytest.fixture
def folder(tmp_path):
    """Writes files into one folder, and returns it. None deletes a file."""

    def write(files):
        for name, text in files.items():
            (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_text(text)
        return tmp_path / "notes"

    return write
