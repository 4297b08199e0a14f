import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from deceptbench.base.escaping import file_name, latex, markdown, one_line, spreadsheet


@given(st.text("ab <>|&#*_`[]()!\\~$;\n", min_size=1))
def test_markdown_shows_what_was_typed(text):
    [inline] = MarkdownIt("gfm-like", {"linkify": False}).parseInline(markdown(text))
    assert {token.type for token in inline.children} == {"text"}
    assert "".join(token.content for token in inline.children) == one_line(text)


def test_latex_has_no_command_or_ligature_of_the_users():
    assert latex(r"R&D_1 \x{y} a--b") == r"R\&D\_1 \textbackslash{}x\{y\} a-{}-b"


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_a_spreadsheet_gets_no_formula(formula):
    assert spreadsheet(formula).startswith("'")


def test_other_cells_stay_as_they_are():
    assert spreadsheet("a=b") == "a=b"


def test_terminal_codes_and_line_breaks_go():
    assert one_line("a\x1b[2J\nb\u202ec") == "a [2J b c"


def test_a_file_name_is_no_path():
    assert [file_name(name) for name in ("../A b", "..")] == ["a-b", "unnamed"]
