import errno
import os
import stat

import pytest

from semimix_cli.errors import InputError
from semimix_cli.output.files import check_not_input, check_writable, whole_file


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "result.json"
    path.write_text("earlier")
    return path


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_a_broken_write_leaves_the_earlier_file_and_nothing_else(earlier, failure, raised):
    with pytest.raises(raised), whole_file(earlier) as stream:
        stream.write("half of a")
        raise failure
    assert earlier.read_text() == "earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_link_stays_a_link_and_a_private_file_private(earlier):
    earlier.chmod(0o600)
    link = earlier.with_name("link.json")
    link.symlink_to(earlier)
    with whole_file(link) as stream:
        stream.write("later")
    assert link.is_symlink() and earlier.read_text() == "later"
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o600


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with whole_file(pipe) as stream:
        stream.write("through")
    assert os.read(reader, 100) == b"through" and pipe.is_fifo()
    os.close(reader)


@pytest.mark.parametrize(
    ("name", "message"),
    [(".", "is a folder"), ("absent/x.json", "no folder"), ("x" * 300, "too long")],
)
def test_bad_paths_are_found_beforehand(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_writable(tmp_path / name)


def test_an_input_is_known_under_any_name(earlier):
    other_name = earlier.with_name("other.json")
    other_name.hardlink_to(earlier)
    with pytest.raises(InputError, match="is an input"):
        check_not_input(other_name, [earlier])
