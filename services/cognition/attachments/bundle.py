"""The files of one turn: what the model sees of them, and what it and the person are told."""

from dataclasses import dataclass, replace

from services.cognition.attachments.prepared import Prepared
from services.cognition.core.weaver import Enclosed
from shared.messages.base import SentFile
from shared.messages.turns import Seen
from shared.prompts import prompt

# Under half of a turn's cap on the deep model, with a cold cache.
MOST_TOKENS, MOST_BYTES = 150_000, 10 * 2**20
_HEADING = prompt(__file__, "files")
_IN_WORKSPACE = ", so I can read it only with a program in the workspace"
_NO_WORKSPACE = ", and the workspace is full, busy or off (see /workspace)"


@dataclass(frozen=True)
class Item:
    file: SentFile
    prepared: Prepared
    path: str | None = None  # in the workspace

    @property
    def note(self) -> str:
        state = "shown" if self.prepared.block else "not shown"
        caveat = f" ({self.prepared.caveat})" if self.prepared.caveat else ""
        where = f"; in your workspace at {self.path}" if self.path else ""
        return f"{self.file.name}: {state}{caveat}{where}"

    @property
    def remark(self) -> str:
        prepared, is_usable = self.prepared, self.prepared.is_data and self.path
        if not prepared.caveat or (is_usable and not prepared.advice):
            return ""
        as_code = self.file.name.replace("`", "'").join("``")  # so that it is no markup
        name = "the photo" if self.file.kind == "photo" else as_code
        lead = "About" if prepared.block or is_usable else "I couldn't read"
        fate = (_IN_WORKSPACE if self.path else _NO_WORKSPACE) if prepared.is_data else ""
        return f"{lead} {name}: {prepared.caveat}{fate}. {prepared.advice}".rstrip()


@dataclass(frozen=True)
class Bundle:
    items: tuple[Item, ...] = ()
    is_earlier: bool = False  # they came with an earlier message
    earlier_note: str = ""

    def adding(self, item: Item) -> "Bundle":
        all_prepared = [each.prepared for each in (*self.items, item)]
        if (
            sum(each.tokens for each in all_prepared) > MOST_TOKENS
            or sum(each.size for each in all_prepared) > MOST_BYTES
        ):
            caveat = "with the others it is too much for one answer. Please send it alone"
            item = replace(item, prepared=Prepared(caveat=caveat))
        return replace(self, items=(*self.items, item))

    def unshown(self, reason: str) -> "Bundle":
        left_out = Prepared(caveat=reason)
        items = (replace(i, prepared=left_out) if i.prepared.block else i for i in self.items)
        return replace(self, items=tuple(items), earlier_note="")

    @property
    def shown(self) -> list[Item]:
        return [item for item in self.items if item.prepared.block]

    @property
    def size(self) -> int:
        return sum(item.prepared.size for item in self.items)

    @property
    def enclosed(self) -> Enclosed:
        blocks = tuple(
            block
            for item in self.items
            if item.prepared.block
            for block in ({"type": "text", "text": f"{item.file.name}:"}, item.prepared.block)
        )
        label = self.shown[0].file.label if self.is_earlier and blocks else None
        return Enclosed(blocks, self._note, label)

    @property
    def remarks(self) -> list[str]:
        remarks = (item.remark for item in self.items if not self.is_earlier)
        return list(dict.fromkeys(filter(None, remarks)))

    @property
    def seen(self) -> Seen | None:
        if self.is_earlier:
            return Seen() if self.items and not self.shown else None
        files = tuple(item.file for item in self.shown)
        is_of_use = files or any(item.path for item in self.items)
        return Seen(files=files, note=self._note if is_of_use else "") if self.items else None

    @property
    def _note(self) -> str:
        if self.is_earlier and (self.shown or not self.items):
            return self.earlier_note
        return "\n".join([_HEADING, *(item.note for item in self.items)]) if self.items else ""
