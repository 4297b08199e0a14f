"""Shared tasks: rules, private gold, received runs, and their boards."""
