"""What holds for every command, and for the commands that the docs show."""

import ast
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

import deceptbench
from deceptbench.cli.app import app

CHECKOUT = Path(__file__).parents[2]
PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")]


def commands(command=None, path=()):
    command = command or get_command(app)
    yield path
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*path, name))


def parse(line):
    """Raise what the command line would, without running anything."""
    command, arguments = get_command(app), shlex.split(line, comments=True)[1:]
    arguments = arguments[: min([n for n, a in enumerate(arguments) if a in ("|", ">")] or [None])]
    while hasattr(command, "commands"):
        while arguments[0] in ("-w", "--workspace"):
            arguments = arguments[2:]
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("deceptbench", arguments)


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_every_help_has_an_example_that_parses(cli, path):
    done = cli(*path, "--help")
    example = re.search(r"Example: (deceptbench .*?)\n\n", done.out, re.DOTALL)[1]
    assert " ".join(path) in " ".join(example.split())
    parse(re.sub(r"(?<=\w-)\n +", "", example))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_parse_and_its_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for line in re.findall(r"(?m)^(?:\$ )?(deceptbench .*)", text.replace("\\\n", " ")):
        parse(line)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for name in re.findall(r"\bdeceptbench\.(\w+)\(", text):
        assert name in deceptbench.__all__


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        (["leaderbord"], "leaderboard"),
        (["datasets", "shw"], "show"),
        (["run", "--seed", "2"], "--seeds"),
        (["datasets", "show", "abortoin"], "abortion"),
        (["systems", "show", "rochio"], "rocchio"),
        (["reproduce", "rusian"], "russian"),
        (["compare", "majorty", "length", "-d", "opspam", "--reference"], "majority"),
    ],
)
def test_a_mistyped_name_gets_a_suggestion(cli, arguments, suggestion):
    done = cli(*arguments)
    assert done.status == 2
    assert re.search(f"(Did you mean|Possible options).*{suggestion}", done.err)


def test_type_checkers_and_programs_see_the_same_public_names():
    tree = ast.parse(Path(deceptbench.__file__).read_text("utf-8"))
    declared = {
        alias.asname: node.module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    assert set(declared) == set(deceptbench.__all__) - {"__version__"}
    for name, module in declared.items():
        assert getattr(deceptbench, name) is getattr(__import__(module, fromlist=[name]), name)


def test_the_readmes_commands_run_in_an_empty_folder(cli):
    lines = re.findall(r"(?m)^deceptbench .*", (CHECKOUT / "README.md").read_text("utf-8"))
    assert len(lines) == 3
    for line in lines:
        done = cli(*shlex.split(line, comments=True)[1:])
        assert done.status == 0, done.err
    assert Path("site/index.html").exists()


def test_a_file_may_begin_with_a_tilde(cli):
    Path("~run.csv").write_text("id,label\na,x\nb,y\n")
    assert cli("score", "~run.csv", "--gold", "~run.csv", "--json").json["accuracy"] == 1
