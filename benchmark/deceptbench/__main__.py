"""`python -m deceptbench`."""

from deceptbench.cli.app import main

main()
