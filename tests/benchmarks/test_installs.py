import pytest
from installs import cached_folder, run_step

from kws import KwsError


def test_an_install_is_made_once_per_recipe_and_a_failed_one_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def fail(folder):
        run_step("sh", "-c", f"touch '{folder}/half'; echo disk' 'full >&2; false")

    with pytest.raises(KwsError, match="disk full"):
        cached_folder("peer", ["1.0"], fail)
    folder = cached_folder("peer", ["1.0"], lambda draft: (draft / "whole").touch())

    assert [path.name for path in folder.iterdir()] == ["whole"]
    assert cached_folder("peer", ["1.0"], fail) == folder
    assert cached_folder("peer", ["2.0"], lambda _: None) != folder
