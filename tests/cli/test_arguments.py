"""How the command line is read."""

import os
import re
import shutil

import click
import pytest

import nmlzip
from nmlzip.cli import commands, dispatch
from nmlzip.cli.options import SIZE
from tests.cli.shell import SILENT, TEXT, files, packed, put, run, sh

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("--nonsense f", "--nonsense"),
        ("-0 f", "-1 to -9"),
        ("-19 f", "-1 to -9"),
        ("f -k19", "-1 to -9"),
        ("-T -1 f", "-T"),
        ("-m zip f", "snml"),
        ("-m nml --order 1 f", "order"),
        ("--memory lots f", "512M"),
        ("--block-size 1 f", "block size"),
        ("--dtype nonsense f", "nonsense"),
        ("-o out f f", "-o"),
        ("-o out -r f", "-o"),
        ("-o out -c f", "-o"),
        ("-o . f", "directory"),
        ("-t -l f", "one of"),
        ("-d --recover f", "-o or -c"),
        ("report f", "before all options"),
    ],
)
def test_usage_error_exits_1_before_any_file_is_touched(line, word):
    put("f")
    assert run("--rm", *line.split()).complains(1, word, "--help")
    assert files() == {"f": TEXT}


def test_options_bundle_follow_operands_and_stop_at_two_dashes():
    put("f"), put("-19"), put("report")
    assert run("f", "-1", "-6kvT12", "-o", "-19.nml").complains(0, "f", "-19.nml")
    assert run("-c", "--", "-19") == run("-c", "--", "report") == run("-c", "./report") == (0, packed(), "")
    assert files()["-19.nml"] == packed()


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("-1 -9", {"level": 9}),
        ("-9 -6", {}),
        ("-m kt --order 1 --alphabet used", {"model": "kt", "order": 1, "alphabet": "used"}),
        ("-m two-part --alphabet bits --grid fisher", {"model": "two-part", "alphabet": "bits", "grid": "fisher"}),
        ("-m bayes --class 0.2,0.8", {"model": "bayes", "coins": (0.2, 0.8)}),
        ("--dtype uint8 --shape 10,20", {"dtype": "uint8", "shape": (10, 20)}),
        ("--block-size 1K -T3 --memory 2GiB", {"block_size": 1024}),
    ],
)
def test_options_give_the_bytes_of_the_python_api(line, options):
    assert run(*line.split(), data=TEXT) == (0, packed(**options), "")


@pytest.mark.parametrize(("text", "size"), [("7", 7), ("64k", 1 << 16), ("512MB", 1 << 29), ("1.5GiB", 3 << 29)])
def test_sizes_are_in_powers_of_1024(text, size):
    assert SIZE.convert(text, None, None) == size


def test_decompressing_ignores_the_options_of_compressing():
    assert run("-d", "-9", "-m", "nml", "--order", "5", data=packed()) == (0, TEXT, "")


def test_compress_and_decompress_are_subcommands():
    put("report")
    assert run("compress", "--rm", "report") == run("decompress", "report.nml") == SILENT
    assert files() == {"report": TEXT, "report.nml": packed()}


@pytest.mark.parametrize("name", ["compress", "decompress"])
def test_file_named_like_a_coding_subcommand_stops_the_run(name):
    put(name), put("f")
    assert run(name, "f").complains(1, f"./{name}", "-- FILE")
    assert files() == {name: TEXT, "f": TEXT}


def test_file_named_like_another_subcommand_is_a_warning():
    put("x")
    assert sh("nmlzip report -m kt --order 0 x >report").complains(2, "report", "not compressed")
    assert files().keys() == {"x", "report"}
    assert b"kt" in files()["report"].lower()
    put("theory")
    sh("nmlzip theory && rm theory")
    assert files()["theory"] == TEXT


def test_directory_named_like_a_subcommand_counts_only_with_recursion():
    put("compress/x"), put("f")
    assert run("compress", "-kr", "f").complains(1, "./compress")
    assert run("compress", "f") == SILENT


def test_quiet_hides_warnings_but_not_errors_or_the_status():
    os.mkdir("d")
    assert run("-q", "d") == (2, b"", "")
    assert run("-q", "missing").complains(1, "missing")


def test_verbose_gives_both_sizes():
    put("f")
    assert run("-v", "f").complains(0, "f", f"{len(TEXT):,}", f"{len(packed()):,}")


def test_help_and_version_load_neither_numpy_nor_rich():
    absent = "import sys; sys.modules.update(numpy=None, rich=None)"
    assert run("--version", prelude=absent) == (0, f"nmlzip {nmlzip.__version__}\n".encode(), "")
    text = run("-h", prelude=absent).out.decode()
    assert all(word in text for word in ("Examples:", "--recover", *dispatch.SUBCOMMANDS))


def test_help_fits_on_two_screens_and_names_every_option_that_long_help_explains():
    brief, long = (run(option, env={"COLUMNS": "80"}).out.decode() for option in ("--help", "-H"))
    assert len(brief.splitlines()) <= 48 and max(map(len, brief.splitlines())) < 80
    options = [each for each in commands.load("").params if isinstance(each, click.Option) and not each.hidden]
    named = set(re.findall(r"(?<= )--?\w[\w-]*", brief.partition("Examples")[0]))
    assert all(named & set(option.opts) and all(name in long for name in option.opts) for option in options)
    assert named - {name for option in options for name in option.opts} == {"-6", "-7", "--help"}
    assert "Exit status" in long


def test_man_page_has_every_command_and_is_valid():
    page = sh("nmlzip --man | tee nmlzip.1").out.decode()
    for words in r"\-\-block\-size", ".SS nmlzip report", ".SS nmlzip theory minimax", ".SS nmlzip corpus fetch":
        assert words in page
    if shutil.which("groff"):
        assert sh("groff -man -Tutf8 -ww -z nmlzip.1") == SILENT


def completions(line):
    words = ["nmlzip", *line.split(" ")]
    request = {"_NMLZIP_COMPLETE": "bash_complete", "COMP_WORDS": " ".join(words), "COMP_CWORD": str(len(words) - 1)}
    return run(env=request).out.decode().split()


def test_completion_follows_the_dispatcher():
    assert completions("dec") == ["file,dec", "plain,decompress"]
    assert completions("-9 -m sn") == ["plain,snml"]
    assert completions("theory mini") == ["plain,minimax"]


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            'eval "$(nmlzip --completion bash)"; COMP_WORDS=(nmlzip --reco) COMP_CWORD=1; '
            "_nmlzip_completion nmlzip; echo $COMPREPLY",
        ),
        (
            "zsh",
            'compdef() { }; _describe() { echo ${(P)3} }; eval "$(nmlzip --completion zsh)"; '
            "words=(nmlzip --reco) CURRENT=2; _nmlzip_completion",
        ),
        ("fish", "nmlzip --completion fish | source; complete -C 'nmlzip --reco'"),
    ],
    ids=["bash", "zsh", "fish"],
)
def test_completion_script_works_in_its_shell(shell, script):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    assert sh(script, shell).out.startswith(b"--recover")
