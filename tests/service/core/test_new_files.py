from tuyere.core.new_files import new_file


def test_a_folder_that_is_there_is_filled_without_a_write_beside_it(tmp_path):
    """As it must be if it is a mount point, or its parent is read-only."""
    (out := tmp_path / "out").mkdir()
    with new_file(out) as draft:
        draft.mkdir()
        (draft / "samples.csv").touch()
        assert list(tmp_path.iterdir()) == [out]
    assert list(out.iterdir()) == [out / "samples.csv"]
