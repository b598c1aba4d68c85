"""The workspace on the Compose stack, where uids stand in for Landlock."""

import re
import shlex

from services.cognition.core.workspace_tools import WORKSPACE_TOOLS
from tests.bench.waiting import until
from tests.deployed.commands import OWNER
from tests.deployed.stack import ON_COMPOSE

pytestmark = ON_COMPOSE

SALES = "city,sold\n台北,2\nOslo,5\n台北,4\n"
ANALYSE = """
import os, pandas
pandas.read_csv("inbox/sales_2027.csv").to_excel("sales.xlsx")
sold = pandas.read_excel(os.path.abspath("sales.xlsx")).groupby("city").sold.sum()
sold.plot.bar().figure.savefig("chart.png")
print(sold.to_dict())
"""
MODULES = {"Pillow": "PIL", "python-docx": "docx"}


def shell(command):
    return "shell", {"command": command}


async def results_of(stack, first, *more, text="? Please do it", **fields):
    await stack.bench.script({"call": first[0], "input": first[1], "also": more}, {"say": "Done."})
    before = len(await stack.bench.texts(OWNER))
    await stack.bench.say(OWNER, text, **fields)

    async def done():
        return "Done." in (await stack.bench.texts(OWNER))[before:]

    await until(done, 90)
    blocks = (await stack.bench.answers())[-1]["body"]["messages"][-1]["content"]
    return [block["content"] for block in blocks]


async def test_a_table_is_analysed_and_a_chart_comes_back(stack):
    listed = re.findall(r"[\w-]+", WORKSPACE_TOOLS[0].description.partition(" has ")[2])
    imports = f"import {', '.join(MODULES.get(name, name) for name in listed)}"
    file = await stack.bench.call("upload_text", text=SALES, file_name="sales 2027.csv")
    results = await results_of(
        stack,
        shell(shlex.join(["python", "-c", imports + ANALYSE])),
        ("send_file", {"path": "chart.png"}),
        text="? Chart the sales by city",
        document=file,
    )
    assert results == ["{'Oslo': 5, '台北': 6}", "Sent."]  # and no warning of a missing glyph
    chart = (await stack.bench.call("documents", chat=OWNER))[-1]
    assert (chart["name"], chart["data"][1:4]) == ("chart.png", "PNG")

    uid, opened, _, locked = await results_of(
        stack,
        shell("id -u"),
        shell("chmod 777 .; ls .. /var/lib/metabot/sandbox; mkdir ../mine"),
        shell("mkdir -p a/b; chmod 0 a/b a"),
        shell("rm -r a; stat -c '%u %g %a' ."),
    )
    assert (opened.count("not permitted"), opened.count("denied")) == (1, 3)
    assert locked == f"0 {uid} 770"
    stranger = ("compose", "exec", "-T", f"--user={int(uid) + 1}:{int(uid) + 1}", "sandbox")
    assert "denied" in stack.attempt(*stranger, "cat", "/workspaces/owner/chart.png").err

    assert "• chart.png" in await stack.ask("/workspace")
    await stack.bench.tap(OWNER, "Delete all")

    async def cleared():
        return "empty now" in (await stack.bench.texts(OWNER))[-1]

    await until(cleared)
    assert stack.compose("exec", "-T", "sandbox", "ls", "/workspaces") == ""
