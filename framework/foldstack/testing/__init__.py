"""The contract suite: what the core relies on, checked on one configured component."""

from foldstack.testing.contract import check_component
from foldstack.testing.examples import example_rows
from foldstack.testing.promises import ContractError

__all__ = ["ContractError", "check_component", "example_rows"]
