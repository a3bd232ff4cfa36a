import threading

from semimix_cli.cli import progress


def test_a_quick_step_shows_nothing(capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 60)
    with progress.TerminalProgress()("Starts", 10) as advance:
        advance(10)
    assert capsys.readouterr() == ("", "")


def test_a_long_step_shows_its_count_on_standard_error(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.TerminalProgress()("Profile of [b]dose", 10) as advance:
        advance(4)
        for timer in threading.enumerate():
            if isinstance(timer, threading.Timer):
                timer.join(timeout=10)
    out, err = capsys.readouterr()
    assert out == "" and "Profile of [b]dose" in err and "4/10" in err
