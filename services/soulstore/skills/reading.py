"""What a turn gets to read of the skills. They are for the owner's private chats alone."""

from collections.abc import Iterator

from services.soulstore.documents import text_of
from services.soulstore.memory.selecting import Sought
from services.soulstore.skills import store
from services.soulstore.skills.listing import listing, matching
from services.soulstore.soul import Soul
from shared.messages.skills import INSTRUCTIONS, LAYER_TOKENS, Reading, ReadSkill
from shared.soul_format.layout import SKILLS
from shared.tickets import NOT_GRANTED, Ticket
from shared.tokens import ASCII_PER_TOKEN, clip, estimate_tokens

_HEADING_TOKENS = 5
_PART_TOKENS, _FILE_LIST_TOKENS = 7500, 800  # together within a tool's result
_BEST_MATCHES = 20


def layer(soul: Soul, ticket: Ticket) -> str:
    cards = store.cards(soul) if ticket.is_owners_own and ticket.allows("skill") else ()
    return listing(cards, LAYER_TOKENS - _HEADING_TOKENS) if cards else ""


def read(soul: Soul, ticket: Ticket, wanted: ReadSkill) -> Reading:
    if not ticket.is_owners_own:
        return Reading(refusal="Skills are for your owner's private chats.")
    if not ticket.allows("skill"):
        return Reading(refusal=NOT_GRANTED)
    if not (name := store.find(soul, wanted.name)):
        cards = store.cards(soul)
        found = listing(matching(cards, wanted.name)[:_BEST_MATCHES] or cards, _PART_TOKENS)
        return Reading(text=f"Load one of these by its name:\n{found}")
    places = store.places(soul, name)
    path = (wanted.file or INSTRUCTIONS).removeprefix("./").removeprefix(f"{SKILLS}/{name}/")
    file_list = clip(f"Its files: {', '.join(places)}", _FILE_LIST_TOKENS)
    if path not in places:
        return Reading(refusal=f"It has no such file. {file_list}")
    try:
        parts = list(_parts(text_of(soul.vault.read(places[path])))) or [""]
    except UnicodeDecodeError:
        return Reading(refusal="That file is not UTF-8 text. Use it in the workspace.")
    if not 1 <= wanted.part <= len(parts):
        return Reading(refusal=f"The last part is {len(parts)}.")
    text = parts[wanted.part - 1]
    if wanted.part < len(parts):
        text += f"\n\n[Part {wanted.part} of {len(parts)}. Go on with part {wanted.part + 1}.]"
    if (path, wanted.part) == (INSTRUCTIONS, 1) and len(places) > 1:
        return Reading(text=f"{text}\n\n[{file_list}]", name=name, files=store.files_of(soul, name))
    return Reading(text=text)


def holding(soul: Soul, words: str) -> tuple[str, ...]:
    """The skills with all these words on one line: a draft may quote its owner."""
    sought = Sought(words)

    def holds(name: str) -> bool:
        place = store.places(soul, name)[INSTRUCTIONS]
        text = soul.vault.read(place) if soul.vault.has_verified(place) else b""
        return any(map(sought.is_in, text.decode(errors="replace").splitlines()))

    return tuple(filter(holds, store.names(soul)))


def _parts(text: str) -> Iterator[str]:
    """Each ends with a line, unless one is very long."""
    start = 0
    while part := text[start : start + int(_PART_TOKENS * ASCII_PER_TOKEN)]:
        while (tokens := estimate_tokens(part)) > _PART_TOKENS:
            part = part[: len(part) * _PART_TOKENS // tokens]
        if start + len(part) < len(text):
            part = part[: part.rfind("\n", len(part) // 2) + 1] or part
        start += len(part)
        yield part
