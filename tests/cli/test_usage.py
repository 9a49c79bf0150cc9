import pytest

import tfc


def test_version_is_the_librarys(cli, lib):
    assert cli("--version") == f"tfc {lib.TFC_Version().decode()}\n"


@pytest.mark.parametrize(("command", "word"), [([], "show"), (["config"], "--libs"), (["run"], "--fetch")])
def test_help(cli, command, word):
    assert word in cli(*command, "--help")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "required: command"),
        ("config", "at least one of --cflags"),
        ("config --cflags --libr", "unrecognized arguments: --libr"),
        ("run model", "required: -o/--output"),
        ("run model -i x.npy -o x.npy", "ends in .npz"),
        ("run model -i x= -o out.npz", "NAME=FILE"),
    ],
)
def test_wrong_usage(cli, arguments, cause):
    assert cause in cli.error(*arguments.split(), code=2)


def test_config_options_combine(cli):
    cflags, libs, library = (cli("config", option) for option in ("--cflags", "--libs", "--library"))
    assert cflags == f"-I{tfc.get_include()}\n"
    assert library == f"{tfc.get_library()}\n"
    assert cli("config", "--library", "--libs", "--cflags") == f"{cflags.strip()} {libs}{library}"
