import subprocess
import sys
from pathlib import Path

import pytest
from parallel_tasks import killed_at, noted

from semimix_cli.parallel.runner import Runner

WHOLE = [[task, task / 7, float("inf")] for task in range(10)]


def run(folder, stop_at=None, key="key"):
    done = []
    with Runner(journal_folder=folder) as runner:
        return runner.map(noted, (done, stop_at), range(10), "Draws", resume_key=key), done


def interrupt(folder, stop_at):
    with pytest.raises(KeyboardInterrupt):
        run(folder, stop_at)


def test_an_interrupted_run_resumes_and_then_leaves_nothing(tmp_path, capsys):
    interrupt(tmp_path / "journal", 6)
    assert run(tmp_path / "journal") == (WHOLE, [6, 7, 8, 9])
    assert "Resuming Draws: 6 of 10" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_torn_line_costs_only_its_own_task(tmp_path):
    interrupt(tmp_path, 4)
    (journal,) = tmp_path.iterdir()
    journal.write_bytes(journal.read_bytes()[:-5])
    interrupt(tmp_path, 7)
    assert run(tmp_path) == (WHOLE, [7, 8, 9])


def test_another_key_neither_reads_nor_removes_the_journal(tmp_path):
    interrupt(tmp_path, 6)
    assert run(tmp_path, key="other")[1] == list(range(10))
    assert run(tmp_path)[1] == [6, 7, 8, 9]


def test_the_journal_stays_until_the_result_is_delivered(tmp_path):
    with pytest.raises(OSError), Runner(journal_folder=tmp_path) as runner:
        runner.map(noted, ([], None), range(10), "Draws", resume_key="key")
        raise OSError("the disk is full")
    assert run(tmp_path) == (WHOLE, [])


def test_outcomes_look_the_same_without_a_journal():
    assert run(None)[0] == WHOLE


def test_an_unwritable_journal_warns_once_and_the_work_goes_on(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert run(tmp_path / "file" / "journal")[0] == WHOLE
    assert capsys.readouterr().err.count("cannot be resumed") == 1


def test_a_killed_process_resumes(tmp_path):
    script = (
        "import sys, pathlib, parallel_tasks; from semimix_cli.parallel.runner import Runner;"
        "Runner(journal_folder=pathlib.Path(sys.argv[1]))"
        ".map(parallel_tasks.killed_at, 5, range(8), 'Draws', resume_key='key')"
    )
    killed = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parent)
    assert killed.returncode == 9
    (journal,) = tmp_path.iterdir()
    assert len(journal.read_text().strip().splitlines()) == 5
    outcomes = Runner(journal_folder=tmp_path).map(
        killed_at, None, range(8), "Draws", resume_key="key"
    )
    assert outcomes == [task / 7 for task in range(8)]
