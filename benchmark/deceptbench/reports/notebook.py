"""Reports as HTML that a notebook styles like its data frames."""

from html import escape

from tabulate import tabulate

from deceptbench.reports.cells import Sheet


def sheet_html(sheet: Sheet) -> str:
    columns = sheet.columns
    table = "<p>No results yet.</p>"
    if columns[0].cells:
        table = tabulate(
            zip(
                *(column.marked_up(escape, "<strong>{}</strong>") for column in columns),
                strict=True,
            ),
            [escape(column.full_title) for column in columns],
            tablefmt="unsafehtml",
            colalign=["right" if column.numeric else "left" for column in columns],
            disable_numparse=True,
        )
    # Without these classes, a name between dollar signs would be typeset as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><strong>{escape(sheet.title)}</strong><br>{escape(sheet.summary)}</p>{table}"
        f"<p><small>{'<br>'.join(map(escape, sheet.notes))}</small></p></div>"
    )
