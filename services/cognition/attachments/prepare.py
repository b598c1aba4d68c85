"""A program that reads one file from its input and writes it, prepared, as JSON.

As a process of its own, it keeps the libraries and a file's memory out of the worker.
"""

import json
import re
import resource
import sys
from contextlib import suppress

from services.cognition.attachments.images import prepare_image
from services.cognition.attachments.prepared import Prepared, Unreadable
from services.cognition.attachments.texts import prepare_text

MOST_MEMORY = 400 * 2**20
_PDF = re.compile(rb"(\xef\xbb\xbf)?\s*%PDF-\d")


def prepare(content: bytes) -> Prepared:
    """By what it holds, whatever it is called."""
    try:
        if _PDF.match(content):
            from services.cognition.attachments.pdfs import prepare_pdf

            return prepare_pdf(content)
        if prepared := prepare_image(content) or prepare_text(content):
            return prepared
    except Unreadable as reason:
        return Prepared(caveat=str(reason))
    except MemoryError:
        return Prepared(caveat="it is too large once opened. Please send a smaller one")
    except Exception:  # the libraries raise all kinds
        return Prepared(caveat="it is damaged")
    return Prepared(caveat="it is not a picture, a PDF or text", is_data=True)


if __name__ == "__main__":
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    json.dump(vars(prepare(sys.stdin.buffer.read())), sys.stdout)
