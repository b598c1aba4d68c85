"""One night's change of character."""

from collections.abc import Sequence

from services.soulstore import documents as files
from services.soulstore.duties.duty import Deed
from services.soulstore.reflection import rules
from services.soulstore.soul import Soul
from shared.messages.reflection import TraitNudge

_FOLLOWS_THE_RECORD = "confidence"
_BANDS = 5  # a prompt names a trait's band, so a change of band is the one that shows


def drift(soul: Soul, nudges: Sequence[TraitNudge]) -> Deed:
    identity, now = soul.document(files.IDENTITY, files.Identity), soul.clock.now()
    directions = {each.trait: 1 if each.direction == "up" else -1 for each in nudges}
    if trait := identity.core_traits.get(_FOLLOWS_THE_RECORD):
        earned = soul.document(files.VITALS, files.Vitals).confidence_level
        directions[_FOLLOWS_THE_RECORD] = rules.towards(earned, trait.value)
    events = b""
    for name, trait in identity.core_traits.items():
        old, new = trait.value, rules.moved(trait.value, directions.get(name, 0))
        if new != old:
            trait.value, went = new, "rose" if new > old else "fell"
            # With none of the model's words: /forget does not reach the narrative.
            event = {
                "timestamp": now,
                "type": "identity_change",
                "summary": f"My {name.replace('_', ' ')} {went} to {new:.2f}.",
                "significance": 2 if int(old * _BANDS) == int(new * _BANDS) else 3,
                "related_to": name,
                "data": {"oldValue": old, "newValue": new},
            }
            events += files.as_line(files.NarrativeEvent.model_validate(event))
    if not events:
        return Deed()
    identity.last_updated = now
    return Deed({files.NARRATIVE: events}, {files.IDENTITY: files.as_file(identity)})
