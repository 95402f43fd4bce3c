import pytest

from lab import cache, paths, steps


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "CACHE", tmp_path)
    monkeypatch.setattr(paths, "LOGS", tmp_path / "logs")


def test_interrupted_entry_is_made_again(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.entry("thing", interrupted)
    assert not (tmp_path / "thing").exists()
    entry = cache.entry("thing", lambda folder: (folder / "whole").touch())
    assert [file.name for file in entry.iterdir()] == ["whole"]


def test_leftovers_of_a_killed_run_do_not_enter_the_entry(tmp_path):
    (tmp_path / "thing.partial").mkdir()
    (tmp_path / "thing.partial/half").touch()
    assert list(cache.entry("thing", lambda _: None).iterdir()) == []


def test_whole_entry_is_not_made_twice():
    calls = []
    assert cache.entry("thing", calls.append) == cache.entry("thing", calls.append)
    assert len(calls) == 1


def test_key_follows_the_names_and_contents_in_a_folder(tmp_path):
    (tmp_path / "a").write_text("1")
    keys = {cache.key(tmp_path)}
    (tmp_path / "a").write_text("2")
    keys.add(cache.key(tmp_path))
    (tmp_path / "a").rename(tmp_path / "b")
    keys.add(cache.key(tmp_path))
    assert len(keys) == 3


def test_failure_names_its_step_and_log(tmp_path):
    with pytest.raises(steps.Failure) as failure, steps.step("Bake bread"):
        steps.parallel(lambda: steps.run("sh", "-c", "printf 'no %s' flour; exit 3"))
    for part in ('"Bake bread"', "status 3", "no flour", str(tmp_path / "logs/bake-bread.log")):
        assert part in str(failure.value)
