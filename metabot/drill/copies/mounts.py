"""A throwaway for each mount, shared by the same services and as writable as the real one."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from metabot.config import ENV_FILE
from metabot.drill.decoys import Disguise
from metabot.drill.verdict import Unchecked

Json = dict[str, Any]

HOME = Path("/var/lib/metabot")
_CODE = (Path("/app"), Path("/usr"))
_LARGEST_FILE = 2**20


class Mounts:
    def __init__(self, model: Json, docker_root: Path, folder: Path, disguise: Disguise) -> None:
        self._model, self._docker_root = model, docker_root
        self._folder, self._disguise = folder, disguise
        self._names: dict[Path, str] = {}
        self.volumes: Json = {}
        self.souls: dict[str, list[str]] = defaultdict(list)  # where each service has the soul
        self.files: dict[str, list[str]] = defaultdict(list)
        self.lost: list[str] = []  # what no throwaway can stand for
        own = (m for m in self._of("soulstore") if Path(m["target"]) == HOME / "soul")
        if not (soul := next(map(self._place, own), None)):
            raise Unchecked(f"soulstore has no volume or folder at {HOME / 'soul'}")
        self._soul = soul

    def writes_soul(self, service: str) -> list[bool]:
        """For each of its mounts that holds the soul or a part of it."""
        return [not m.get("read_only") for m in self._of(service) if self._overlaps_soul(m)]

    def replace(self, service: str) -> list[Json]:
        found = []
        for number, mount in enumerate(self._of(service)):
            target, place = mount["target"], self._place(mount)
            how = {"target": target, "read_only": bool(mount.get("read_only"))}
            if mount["type"] == "tmpfs" or (mount["type"] == "volume" and not place):
                found.append(mount)
                continue
            if not place:
                self.lost.append(f"{service} has a mount of the type {mount['type']} at {target}")
                continue
            if place == self._soul:
                self.souls[service].append(target)
            elif self._overlaps_soul(mount):  # throwaways cannot nest, so it goes beside
                self.souls[service].append(beside := f"/drill/{number}")
                found.append(how | self._volume(self._soul) | {"target": beside})
            found.append(how | self._throwaway(service, mount, place))
        return found

    def _throwaway(self, service: str, mount: Json, place: Path) -> Json:
        target, about = mount["target"], f"{service} mounts {mount['source']}"
        if mount["type"] == "bind":
            if _is_small_file(place) and not self._overlaps_soul(mount):
                self.files[service].append(target)
                return {"type": "bind", "source": str(self._file(place))}
            if place.exists() and not place.is_dir():
                self.lost.append(f"{about}, which is no folder or small file")
            elif ENV_FILE.exists() and ENV_FILE.resolve().is_relative_to(place):
                self.lost.append(f"{about}, which holds {ENV_FILE}")
        if any(Path(target).is_relative_to(code) for code in _CODE):
            self.lost.append(f"{about} over the image's code")
        return self._volume(place)

    def _volume(self, place: Path) -> Json:
        self.volumes[name := self._name(place)] = {}
        return {"type": "volume", "source": name}

    def _file(self, place: Path) -> Path:
        """It may be a configuration, so its text is kept, less the secrets."""
        copy, text = self._folder / self._name(place), place.read_text(errors="surrogateescape")
        if not copy.exists():
            copy.write_text(self._disguise.text(text), errors="surrogateescape")
            copy.chmod(place.stat().st_mode & 0o777 | 0o444)  # it cannot have the same owner
        return copy

    def _name(self, place: Path) -> str:
        return self._names.setdefault(place, f"mount-{len(self._names)}")

    def _of(self, service: str) -> list[Json]:
        return list(self._model["services"][service].get("volumes", ()))

    def _overlaps_soul(self, mount: Json) -> bool:
        place = self._place(mount)
        return bool(
            place and (place.is_relative_to(self._soul) or self._soul.is_relative_to(place))
        )

    def _place(self, mount: Json) -> Path | None:
        """Where it really is, so that two names for one thing count as one."""
        if mount["type"] == "bind":
            return Path(mount["source"]).resolve()
        if mount["type"] != "volume" or not mount.get("source"):
            return None
        volume = self._model["volumes"][mount["source"]]
        options, part = volume.get("driver_opts", {}), mount.get("volume", {}).get("subpath", "")
        if "bind" in options.get("o", ""):
            return Path(options["device"], part).resolve()
        return Path(self._docker_root, "volumes", volume["name"], "_data", part)


def _is_small_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= _LARGEST_FILE
