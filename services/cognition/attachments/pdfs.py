"""A short PDF goes whole. Of a long one goes the text, or its first pages if it is a scan."""

import io
from dataclasses import replace

from pypdf import PdfReader, PdfWriter

from services.cognition.attachments.prepared import Prepared, Unreadable, encoded
from services.cognition.attachments.texts import as_text
from shared.tokens import estimate_tokens

MOST_PAGES, MOST_BYTES = 30, 6 * 2**20
PAGE_TOKENS = 3000
TEXT_TOKENS = 60_000
_TOKENS_OF_A_SCANNED_PAGE = 20  # a page number or a stamp
_PAGES_SEARCHED = 600


def prepare_pdf(content: bytes) -> Prepared:
    reader = PdfReader(io.BytesIO(content))
    # Many statements and papers are encrypted, but open without a password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("it is locked with a password. Please send a copy without one")
    pages = len(reader.pages)
    if not pages:
        raise Unreadable("it has no pages")
    if pages <= MOST_PAGES and len(content) <= MOST_BYTES:
        return _document(_first(reader, pages) if reader.is_encrypted else content, pages)
    return _text(reader) or _first_pages(reader)


def _text(reader: PdfReader) -> Prepared | None:
    texts: list[str] = []
    tokens = 0
    for number, page in enumerate(reader.pages[:_PAGES_SEARCHED], 1):
        text = f"[Page {number}]\n{page.extract_text()}"
        if texts and tokens + estimate_tokens(text) > TEXT_TOKENS:
            break
        texts.append(text)
        tokens += estimate_tokens(text) + 1
    if tokens < _TOKENS_OF_A_SCANNED_PAGE * len(texts):
        return None
    pages = len(reader.pages)
    part = "its text" if len(texts) == pages else f"the text of pages 1 to {len(texts)} of {pages}"
    whole = "\n\n".join(texts).encode(errors="replace").decode()
    return replace(as_text(whole, TEXT_TOKENS), caveat=f"it is large, so I read only {part}")


def _first_pages(reader: PdfReader) -> Prepared:
    pages = min(len(reader.pages), MOST_PAGES)
    while pages:
        if len(part := _first(reader, pages)) <= MOST_BYTES:
            caveat = f"it is large, so I read only pages 1 to {pages} of {len(reader.pages)}"
            return replace(_document(part, pages), caveat=caveat)
        pages = pages * MOST_BYTES // len(part)
    raise Unreadable("its pages are too large. Please send them as photos")


def _first(reader: PdfReader, pages: int) -> bytes:
    writer = PdfWriter()
    for page in reader.pages[:pages]:
        writer.add_page(page)
    writer.write(written := io.BytesIO())
    return written.getvalue()


def _document(content: bytes, pages: int) -> Prepared:
    return Prepared(encoded("document", "application/pdf", content), pages * PAGE_TOKENS)
