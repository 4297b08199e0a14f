"""Auditing datasets, and systems on them."""

from collections.abc import Iterable
from dataclasses import replace

from deceptbench.api.datasets import load_corpora
from deceptbench.api.systems import Systems, select_systems
from deceptbench.base.progress import notice
from deceptbench.base.workspace import PathLike, Workspace
from deceptbench.corpora.catalog import Catalog
from deceptbench.studies.audit.ledger import kept_upstream
from deceptbench.studies.audit.report import Audit, audit_corpus
from deceptbench.studies.audit.shuffles import system_checks
from deceptbench.studies.trials import Lab


def audit(
    datasets: str | Iterable[str],
    systems: Systems = (),
    *,
    jobs: int | None = None,
    workspace: PathLike | None = None,
) -> list[Audit]:
    """Look for leakage and shortcuts in each dataset, and for contamination in each system.

    An audit's `faults` make scores untrustworthy. Nothing is kept but caches.
    """
    lab = Lab(Workspace.at(workspace), jobs)
    chosen = select_systems(systems, workspace=workspace)
    corpora, unavailable = load_corpora(Catalog(lab.workspace), datasets)
    for reason in unavailable.values():
        notice(f"Not audited: {reason}")
    audits = []
    for corpus in corpora:
        found = audit_corpus(corpus, kept_upstream(lab.workspace, corpus))
        audits.append(replace(found, checks=(*found.checks, *system_checks(lab, corpus, chosen))))
    return audits
