"""What /plugins shows."""

from services.sandbox.plugins.registry import Registry


def listing(registry: Registry) -> str:
    lines = "\n".join(line_of(registry, name) for name in sorted(registry.sources))
    if not lines:
        return "There are no plugins."
    return f"{lines}\n\n/plugins off NAME and /plugins on NAME switch one."


def line_of(registry: Registry, name: str) -> str:
    source = registry.sources[name]
    instead = f", in place of the {source.replaces} one" if source.replaces else ""
    return f"{name} ({source.origin}{instead}) — {_state(registry, name)}"


def _state(registry: Registry, name: str) -> str:
    record = registry.records.plugins.get(name)
    if name in registry.records.turned_off:
        return "off"
    if record is None:
        return f"not loaded: {registry.cannot_run or 'it is being read'}"
    if record.problem:
        return f"disabled: {record.problem}"
    parts = [
        ", ".join(registry.allotment.labels_of(name)),
        *registry.allotment.refused.get(name, ()),
        *(f"closed to guest {guest}" for guest in sorted(record.closed_to)),
    ]
    return f"on: {'; '.join(filter(None, parts))}"
