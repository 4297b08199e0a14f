"""What holds for every command."""

import re
from pathlib import Path

import pytest

import deceptbench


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


def test_a_file_may_begin_with_a_tilde(cli):
    Path("~run.csv").write_text("id,label\na,x\nb,y\n")
    assert cli("score", "~run.csv", "--gold", "~run.csv", "--json").json["accuracy"] == 1


def test_each_public_name_is_a_function_or_class_of_that_name():
    names = set(deceptbench.__all__) - {"__version__"}
    assert {getattr(deceptbench, name).__name__ for name in names} == names > {"run", "Board"}
