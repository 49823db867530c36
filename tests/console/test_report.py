import pytest

from dastream.console.report import MAX_SOUND_HOURS, write_report
from dastream.errors import DastreamError
from dastream.inputs import Audio
from dastream.sessions.layout import Header
from dastream.sessions.reader import Run
from dastream.tagging.model import Model


def test_a_run_with_too_much_sound_is_refused_and_no_file_is_left(tmp_path):
    steps = [(1.0, Audio(bytes(320))), (2.0 + 3600 * MAX_SOUND_HOURS, Audio(bytes(320)))]
    with pytest.raises(DastreamError, match="hours of sound"):
        write_report(Run(Header(), lambda: iter(steps)), Model.load("kiosk-en"), tmp_path / "report.html")
    assert list(tmp_path.iterdir()) == []
