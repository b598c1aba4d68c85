"""Search and fetch, which the model's own server runs. Egress passes these two and no others."""

from typing import Any

from shared.settings import Settings
from shared.tickets import Ticket

SEARCHES, FETCHES, PAGE_TOKENS = 5, 3, 10_000  # in one call

SEARCH = {
    "type": "web_search_20260318",
    "name": "web_search",
    "max_uses": SEARCHES,
    "allowed_callers": ["direct"],
}
FETCH = {
    "type": "web_fetch_20260318",
    "name": "web_fetch",
    "max_uses": FETCHES,
    "max_content_tokens": PAGE_TOKENS,
    "allowed_callers": ["direct"],
    # Or a page could have the model print an address with a secret in it, and then fetch that.
    "url_sources": {"client_tool_results": {"type": "none"}},
}


def has_web(model: str, settings: Settings) -> bool:
    """Other servers of the Messages API do not have these tools."""
    return settings.web == "on" and model.startswith("claude-")


def web_tools(ticket: Ticket, model: str, settings: Settings) -> tuple[dict[str, Any], ...]:
    """The owner's alone."""
    offered = (SEARCH, FETCH) if has_web(model, settings) and ticket.person.is_owner else ()
    return tuple(tool for tool in offered if ticket.allows(str(tool["name"])))
