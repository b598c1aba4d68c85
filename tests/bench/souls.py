"""A soul on disk, without its service."""

from contextlib import closing, contextmanager

from services.soulstore.custody import Custody


@contextmanager
def open_soul(root, clock):
    with closing(Custody(root, clock)) as custody, custody.held() as soul:
        yield soul
