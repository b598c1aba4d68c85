"""What the server's own search and fetch put into a message."""

from tests.bench.claude_steps import Browse, Json


def browsed(step: Browse, body: Json, number: int) -> list[Json]:
    name, use = "web_fetch" if step.fetch else "web_search", f"srvtoolu_{number:08d}"
    assert any(tool["name"] == name for tool in body.get("tools", ())), f"{name} was not offered"
    said = {"type": "text", "text": step.text}
    if step.fetch:
        source = {"type": "text", "media_type": "text/plain", "data": "A page."}
        page = {"type": "document", "source": source}
        given = {"url": step.urls[0]}
        content: Json | list[Json] = {"type": "web_fetch_result", "content": page, **given}
    else:
        found = [{"url": url, "title": "A [page](x)"} for url in step.urls]
        given = {"query": "a query"}
        content = [{"type": "web_search_result", "encrypted_content": "Eq", **f} for f in found]
        cited = {"type": "web_search_result_location", "cited_text": "a", "encrypted_index": "Eo"}
        said["citations"] = [cited | found[0]]
    blocks = [
        {"type": "server_tool_use", "id": use, "name": name, "input": given},
        {"type": f"{name}_tool_result", "tool_use_id": use, "content": content},
        said,
    ]
    if step.then:
        tool, arguments = step.then
        blocks.append({"type": "tool_use", "id": use[3:], "name": tool, "input": arguments})
    return blocks
