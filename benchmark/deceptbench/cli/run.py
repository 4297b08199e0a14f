"""`deceptbench run`."""

from collections import Counter
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from deceptbench.base.garbage import collect_rarely
from deceptbench.base.progress import notice
from deceptbench.cli.options import Jobs, Json, Parameters, workspace
from deceptbench.cli.output import print_json, relative, resumable

if TYPE_CHECKING:
    from deceptbench.api.run import RunReport


def run(
    context: typer.Context,
    dataset: Annotated[
        list[str] | None,
        typer.Option("--dataset", "-d", help="A name, glob or suite; repeatable. Default: core."),
    ] = None,
    system: Annotated[
        list[str] | None,
        typer.Option(
            "--system", "-s", help="A name, glob, suite or file.py:name; repeatable. Default: core."
        ),
    ] = None,
    parameter: Parameters = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Run seeds 0 to N-1.")] = 1,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Fail a system that needs more per fold."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Ignore cached results.")] = False,
    supersede: Annotated[
        bool, typer.Option("--supersede", help="Put a re-run that differs on the board.")
    ] = False,
    json: Json = False,
) -> None:
    """Evaluate systems, log to MLflow and update the boards.

    Example: deceptbench run -d opspam -s 'svm-tfidf-*'
    """
    collect_rarely()
    from deceptbench.api.run import run
    from deceptbench.systems.variation import assignments

    with resumable():
        report = run(
            system or "core",
            dataset or "core",
            parameters=assignments(parameter or []),
            seeds=seeds,
            jobs=jobs,
            scheduler=scheduler,
            timeout=timeout,
            force=force,
            supersede=supersede,
            workspace=workspace(context),
        )
    if json:
        print_json(report.to_json())
    else:
        for board in report.boards:
            print(board, end="\n\n\n")
    notice("\n".join([*_left_out(report), *_verdicts(report), *_places(report)]))
    raise typer.Exit(1 if report.failures else 0)


def _left_out(report: "RunReport") -> list[str]:
    lines = []
    if report.unavailable:
        lines += ["Datasets left out:", *(indent(why, "  ") for why in report.unavailable.values())]
    if report.not_applicable:
        where: dict[tuple[str, str], dict[str, None]] = {}
        for problem in report.not_applicable:
            where.setdefault((problem.dataset, problem.reason), {})[problem.system] = None
        lines.append("Not applicable:")
        lines += [f"  {', '.join(who)} on {on}: {why}" for (on, why), who in sorted(where.items())]
    if report.failures:
        lines.append("FAILED:")
        for problem in report.failures:
            log = f" See {relative(problem.log)}" if problem.log else ""
            seed = f" (seed {problem.seed})" if problem.seed else ""
            lines.append(f"  {problem.system} on {problem.dataset}{seed}: {problem.reason}{log}")
    return [*lines, ""] if lines else []


def _verdicts(report: "RunReport") -> list[str]:
    filed = [(result, each) for result in report.results for each in result.filed]
    lines = [
        f"{result.system} on {result.dataset}: {each.verdict}: {each.differing:,} items differ"
        for result, each in filed
        if each.differing
    ]
    lines += [
        f"{result.system} on {result.dataset}: {result.invalid:,} unusable answers count as wrong"
        for result in report.results
        if result.invalid
    ]
    counts = Counter(each.verdict for _, each in filed)
    if counts["not reproduced"]:
        lines.append("The boards keep the earlier records; `--supersede` replaces them.")
    told = ", ".join(f"{n} {verdict}" for verdict, n in counts.items() if n)
    return [*lines, f"Results:  {told or 'none'}"]


def _places(report: "RunReport") -> list[str]:
    return [
        f"Boards:   {relative(report.workspace.leaderboards / 'README.md')}",
        f"Records:  {relative(report.workspace.submissions)}",
        f"MLflow:   {report.tracking_uri}{' (not logged)' if report.tracking_error else ''}",
    ]
