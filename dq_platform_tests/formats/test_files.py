import io
import stat

import pytest

from dq_platform.formats.files import write_atomically


@pytest.mark.parametrize("content", [b"new", io.BytesIO(b"new")])
def test_a_file_is_written_with_its_folders_and_nothing_beside_it(tmp_path, content):
    path = tmp_path / "a" / "b" / "file.txt"

    write_atomically(path, content)

    assert path.read_bytes() == b"new"
    assert list(path.parent.iterdir()) == [path]


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "file.txt"
    path.write_bytes(b"old")
    path.chmod(0o640)

    write_atomically(path, b"new")

    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o640)


def test_a_write_that_fails_leaves_the_former_file_and_no_draft(tmp_path):
    class Broken(io.BytesIO):
        def read(self, size=-1):
            raise OSError("The disk has gone.")

    path = tmp_path / "file.txt"
    path.write_bytes(b"old")

    with pytest.raises(OSError, match="gone"):
        write_atomically(path, Broken())

    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]
