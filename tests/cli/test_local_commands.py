"""The commands that need no running server: `serve` and `copy`."""

import pytest

from vizinho.cli import main


def test_a_flag_beats_a_variable_which_beats_the_file(monkeypatch, tmp_path):
    served = []
    monkeypatch.setattr("vizinho.server.serve", served.append)
    (tmp_path / "a.toml").write_text("port = 1\nworkers = 1\nthreads = 1")
    (tmp_path / "b.toml").write_text("threads = 4")
    monkeypatch.setenv("VIZINHO_CONFIG", str(tmp_path / "a.toml"))
    monkeypatch.setenv("VIZINHO_PORT", "2")
    monkeypatch.setenv("VIZINHO_WORKERS", "2")
    main(["serve", "--port", "3"])
    main(["serve", "--config", str(tmp_path / "b.toml")])
    assert [(one.port, one.workers, one.threads) for one in served] == [(3, 2, 1), (2, 2, 4)]


def test_copy_fills_an_empty_database_only(vizinho, houses, server, tmp_path):
    urls = f"sqlite:///{server.data_dir}/vizinho.db", f"sqlite:///{tmp_path}/backup.db"
    assert vizinho("copy", *urls) == "Copied houses\n"
    with pytest.raises(SystemExit, match="has datasets"):
        vizinho("copy", *urls)
