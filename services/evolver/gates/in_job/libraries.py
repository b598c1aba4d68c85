"""Which libraries every installation of the bot has."""

import functools
import sys
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def is_dependency(module: str) -> bool:
    return module in sys.stdlib_module_names or module in _modules()


@functools.cache
def _modules() -> set[str]:
    provided = metadata.packages_distributions()
    try:
        required = _required_by("metabot")
    except metadata.PackageNotFoundError:  # the image, which holds no tools for development
        return set(provided)
    return {m for m, names in provided.items() if required & set(map(canonicalize_name, names))}


def _required_by(project: str) -> set[str]:
    seen, waiting = set(), [(project, "")]
    while waiting:
        name, extra = wanted = waiting.pop()
        if wanted not in seen:
            seen.add(wanted)
            for each in map(Requirement, metadata.requires(name) or ()):
                if not each.marker or each.marker.evaluate({"extra": extra}):
                    waiting += [(each.name, option) for option in ("", *each.extras)]
    return {canonicalize_name(name) for name, _ in seen}
