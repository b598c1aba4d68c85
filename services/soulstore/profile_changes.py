"""Settings made in chat."""

from services.soulstore.soul import Soul
from shared.messages.soul import MoveGroup, Pair, PinTier, SetAccess, SetBudget, SetGroup

ProfileChange = Pair | SetAccess | SetGroup | MoveGroup | PinTier | SetBudget


def change_profile(soul: Soul, command: ProfileChange) -> None:
    profile = soul.profile()
    match command:
        case Pair(user=user):
            soul.change_profile("pair", "gateway", owner_id=profile.owner_id or user)
        case SetAccess(user=user, allowed=allowed):
            soul.change_profile("access", "gateway", access=profile.access | {user: allowed})
        case SetGroup(group=group, allowed=allowed):
            groups = profile.groups | {group} if allowed else profile.groups - {group}
            soul.change_profile("access", "gateway", groups=groups)
        case MoveGroup(old=old, new=new) if old in profile.groups:
            soul.change_profile("access", "gateway", groups=profile.groups - {old} | {new})
        case PinTier(person=person, tier=tier):
            pins = {who: pin for who, pin in (profile.pins | {person: tier}).items() if pin}
            soul.change_profile("pin", "gateway", pins=pins)
        case SetBudget(usd=usd):
            soul.change_profile("budget", "gateway", daily_budget_usd=usd)
