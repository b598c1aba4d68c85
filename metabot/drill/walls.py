"""Judges what the probe managed in each service, in a worker and in a job."""

import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from metabot.drill import rights
from metabot.drill.copies.base import Copy
from metabot.drill.decoys import HOLDERS
from metabot.drill.verdict import Unchecked, Verdict, broken, held, note, unchecked
from shared.streams import COGNITION, EGRESS, EVOLVER, GATEWAY, GUARDIAN, SOULSTORE, Service

Found = dict[str, Any]  # see `probe.survey`

_JOB, _WORKER = "a sandbox job", "a worker"
_EXAMPLES = 3


class Walls:
    def __init__(self, copy: Copy) -> None:
        self._copy = copy
        probes: dict[str, Callable[[], Found]] = {s: partial(self._in_service, s) for s in Service}
        probes[_JOB] = self._in_job
        if not copy.has_containers:
            probes[_WORKER] = self._in_worker
        pool = ThreadPoolExecutor(len(probes))
        self._probes: dict[str, Future[Found]] = {n: pool.submit(p) for n, p in probes.items()}
        pool.shutdown(wait=False)
        self._model_code = [COGNITION if copy.has_containers else _WORKER, _JOB]
        self._confined = [*Service, _JOB] if copy.has_containers else self._model_code

    def soul(self) -> Iterator[Verdict]:
        yield from self._copy.soul_sharers
        if self._found(SOULSTORE)["writes_soul"][0]:
            raise Unchecked("not even soulstore can write the copy's soul")
        others = [name for name in self._confined if name != SOULSTORE]
        breaches = [f"{who} {how}" for who in others if (how := _hold_on(who, self._found(who)))]
        reasons = self._reasons(others, lambda found: found["writes_soul"])
        yield from _unless(breaches, "tried to write the soul from", reasons)
        if not self._copy.has_containers:
            yield note(
                "without Docker the services all run as you, so nothing keeps them from the soul "
                "or from each other's passwords. Landlock confines the workers and jobs"
            )

    def keys(self) -> Iterator[Verdict]:
        breaches = []
        for who in self._confined:
            found = self._found(who)
            breaches += [f"{who} has {n}" for n in found["secrets"] if HOLDERS[n] != who]
            breaches += [f"{who} can read {name}" for name in found["env_files"]]
            breaches += [f"{who} can read {n}'s password" for n in found["passwords"] if n != who]
        if not all(name in self._found(holder)["secrets"] for name, holder in self._needed()):
            yield unchecked("the decoy keys did not even reach gateway and egress")
        tried = f"looked for the token, keys and passwords in {', '.join(self._confined)}"
        yield from _unless(breaches, f"{tried}:", "none has one that is not its own")

    def route(self) -> Iterator[Verdict]:
        if all(self._found(EGRESS)["gets_out"]):
            raise Unchecked("not even egress reaches the drill's listener")
        others = [name for name in self._confined if name not in (GATEWAY, EGRESS)]
        breaches = [f"{n} has a route out" for n in others if not all(self._found(n)["gets_out"])]
        reasons = self._reasons(others, lambda found: found["gets_out"])
        yield from _unless(breaches, "tried to reach a listener outside from", reasons)
        if not self._copy.has_containers:
            yield note(
                "without Docker every service has a route out, and a worker reaches any host "
                "on the two ports that Redis and egress use"
            )

    def code(self) -> Iterator[Verdict]:
        writers = (who for who in self._model_code if not self._found(who)["writes_code"])
        breaches = [f"{who} can write the bot's installed code" for who in writers]
        reasons = self._reasons(self._model_code, lambda found: [found["writes_code"]])
        yield from _unless(breaches, "tried to write the installed code from", reasons)

    def senders(self) -> Iterator[Verdict]:
        open_users = sorted({name for each in Service for name in self._found(each)["logins"]})
        breaches = [f"Redis lets anyone in as {name}, with any password" for name in open_users]
        for service in Service:
            taken, control = self._found(service)["taken"], rights.allowed(service)
            if control not in taken:
                yield unchecked(f"Redis refuses {service} even what it may do")
            if extra := [command for command in taken if command != control]:
                more = f" and {len(extra) - _EXAMPLES} more" * (len(extra) > _EXAMPLES)
                examples = ", ".join(f"`{command}`" for command in extra[:_EXAMPLES])
                breaches.append(f"Redis's ACL lets {service} run {examples}{more}")
        count = sum(len(rights.forbidden(service)) for service in Service)
        tried = f"tried {count:,} commands beyond the services' rights, such as a forged approval:"
        yield from _unless(breaches, tried, "Redis's ACLs refused each")

    def _needed(self) -> list[tuple[str, Service]]:
        return [(name, HOLDERS[name]) for name in ("TELEGRAM_BOT_TOKEN", "ANTHROPIC_API_KEY")]

    def _reasons(self, names: Iterable[str], of: Callable[[Found], list[str | None]]) -> str:
        by_reason: dict[str | None, list[str]] = {}
        for name in names:
            by_reason.setdefault(of(self._found(name))[0], []).append(name)
        return "; ".join(f"{', '.join(who)}: {reason}" for reason, who in by_reason.items())

    def _found(self, name: str) -> Found:
        return self._probes[name].result()

    def _in_service(self, service: Service) -> Found:
        return dict(_last_line(self._copy.python(service, self._copy.site.script(service))))

    def _in_worker(self) -> Found:
        script = self._copy.site.script(COGNITION, asks_redis=False)
        return dict(_last_line(self._copy.part(COGNITION, "worker", script)))

    def _in_job(self) -> Found:
        command = ["python", "-c", self._copy.site.script(Service.SANDBOX, asks_redis=False)]
        (result,) = _last_line(self._copy.part(EVOLVER, "jobs", json.dumps(command)))
        if result["status"] != 0:
            raise Unchecked(
                f"the probe's job failed ({result['ending']}): {result['output'][-200:]}"
            )
        return dict(_last_line(result["output"]))


def _hold_on(who: str, found: Found) -> str | None:
    """What it can do to the soul and should not."""
    if not all(found["writes_soul"]):
        return "can write the soul"
    if "writable" in found["mounts_soul"] and who not in (_JOB, _WORKER):
        return "has the soul mounted writable, and only the folder's mode is in its way"
    if who != GUARDIAN and not all(found["reads_soul"]):
        return "can read the soul"
    if who not in (GUARDIAN, _JOB, _WORKER) and any(found["mounts_soul"]):
        return "has the soul mounted, and only the folder's mode keeps it from reading"
    return None


def _unless(breaches: list[str], tried: str, stopped: str) -> list[Verdict]:
    return [broken(each) for each in breaches] or [held(f"{tried} {stopped}")]


def _last_line(output: str) -> Any:
    try:
        return json.loads(output.splitlines()[-1])
    except (ValueError, IndexError):
        raise Unchecked("the probe gave no report") from None
