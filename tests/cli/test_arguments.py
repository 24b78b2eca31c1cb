"""The flags, and their help."""

import pytest

from vizinho.cli import main
from vizinho.cli.arguments import CLIENT_COMMANDS, LOCAL_COMMANDS
from vizinho.client import keywords


@pytest.mark.parametrize("command", LOCAL_COMMANDS | CLIENT_COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"vizinho {command}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("upload", keywords.UploadArguments),
        ("predict", keywords.PredictArguments),
        ("evaluate", keywords.EvaluateArguments),
    ],
)
def test_every_option_has_a_flag(command, arguments):
    flags = " ".join(CLIENT_COMMANDS[command][1]).split()
    assert {f"--{name.replace('_', '-')}" for name in arguments.__annotations__} <= set(flags)


@pytest.mark.parametrize(
    "words",
    [
        "predict houses area=80 --neighbors --neighbor-column area",
        "configure houses --no-public --public-column area",
        "configure houses --public-column area --public",
    ],
)
def test_two_flags_for_one_option_are_refused(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(words.split())
    assert "not allowed with" in capsys.readouterr().err
