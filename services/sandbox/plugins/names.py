"""Which plugin gets a name that several want. None gets a built-in one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from services.sandbox.plugins.answers import Description, label
from shared import built_in
from shared.messages.plugins import Catalog, CommandSpec, ToolSpec

MOST_TOOLS = 20  # every turn pays for them


@dataclass
class Allotment:
    commands: dict[str, tuple[str, CommandSpec]] = field(default_factory=dict)  # with its plugin
    tools: dict[str, tuple[str, ToolSpec]] = field(default_factory=dict)
    refused: dict[str, list[str]] = field(default_factory=dict)  # by plugin: what, and why

    @property
    def catalog(self) -> Catalog:
        """In a fixed order, so that a reload does not spoil the prompt cache."""
        return Catalog(
            commands=tuple(self.commands[name][1] for name in sorted(self.commands)),
            tools=tuple(self.tools[name][1] for name in sorted(self.tools)),
        )

    def labels_of(self, plugin: str) -> list[str]:
        held = (*self.commands.values(), *self.tools.values())
        return [label(offer) for holder, offer in held if holder == plugin]

    def claim(self, plugin: str, offer: CommandSpec | ToolSpec) -> None:
        if why := self._obstacle(offer):
            self.refused.setdefault(plugin, []).append(f"{label(offer)} {why}")
        elif isinstance(offer, CommandSpec):
            self.commands[offer.name] = plugin, offer
        else:
            self.tools[offer.name] = plugin, offer

    def _obstacle(self, offer: CommandSpec | ToolSpec) -> str:
        is_tool = isinstance(offer, ToolSpec)
        if offer.name in (built_in.TOOLS if is_tool else built_in.COMMANDS):
            return "is built in"
        if held := (self.tools if is_tool else self.commands).get(offer.name):
            return f"is taken by the plugin {held[0]}"
        if is_tool and len(self.tools) == MOST_TOOLS:
            return f"is over the limit of {MOST_TOOLS} tools from all plugins"
        return ""


def allot(plugins: Mapping[str, Description]) -> Allotment:
    """First come, first served."""
    allotment = Allotment()
    for plugin, description in plugins.items():
        for offer in description.offers:
            allotment.claim(plugin, offer)
    return allotment
