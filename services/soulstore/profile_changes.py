"""Settings made in chat."""

from services.soulstore.memory.moving import move_group
from services.soulstore.reminders import book
from services.soulstore.soul import Soul
from shared.messages.soul import (
    MoveGroup,
    Pair,
    PinTier,
    SetAccess,
    SetBudget,
    SetGroup,
    SetReachingOut,
    SetZone,
)

ProfileChange = (
    Pair | SetAccess | SetGroup | MoveGroup | PinTier | SetBudget | SetZone | SetReachingOut
)


def change_profile(soul: Soul, command: ProfileChange) -> None:
    profile = soul.profile()
    match command:
        case Pair(user=user):
            soul.change_profile("pair", "gateway", owner_id=profile.owner_id or user)
        case SetAccess(user=user, allowed=allowed):
            said = (profile.access | {user: allowed}).items()
            access = {who: word for who, word in said if word is not None}
            soul.change_profile("access", "gateway", access=access)
        case SetGroup(group=group, allowed=allowed, title=title):
            groups = profile.groups | {group} if allowed else profile.groups - {group}
            _set_groups(soul, groups, profile.titles | {group: title})
        case MoveGroup(old=old, new=new) if old in profile.groups:
            move_group(soul, old, new)
            book.move_group(soul, old, new)
            titles = profile.titles | {new: profile.titles.get(old, "")}
            _set_groups(soul, profile.groups - {old} | {new}, titles)
        case PinTier(person=person, tier=tier):
            pins = {who: pin for who, pin in (profile.pins | {person: tier}).items() if pin}
            soul.change_profile("pin", "gateway", pins=pins)
        case SetBudget(usd=usd):
            soul.change_profile("budget", "gateway", daily_budget_usd=usd)
        case SetReachingOut(on=on):
            soul.change_profile("reaching out", "gateway", reaches_out=on)
        case SetZone(person=person, zone=zone) if person.is_owner or person.is_host:
            soul.change_profile("zone", "gateway", timezone=zone)
        case SetZone(person=person, zone=zone):
            zones = profile.guest_zones | {person.id: zone}
            soul.change_profile("zone", "gateway", guest_zones=zones)


def _set_groups(soul: Soul, groups: frozenset[int], titles: dict[int, str]) -> None:
    titles = {group: title for group, title in titles.items() if group in groups}
    soul.change_profile("access", "gateway", groups=groups, titles=titles)
