"""Scales that a regression target can be learned on."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.transforms.scales import Asinh, Identity, Log, Log1p, Power, Sqrt

__all__ = ["Asinh", "Identity", "Log", "Log1p", "Power", "Sqrt"]


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [Identity, Log1p, Log, Sqrt, Asinh, Power]
