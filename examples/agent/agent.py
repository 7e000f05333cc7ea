"""A small agent that reports unhealthy containers and asks to restart them. It needs the package mcp."""

import asyncio
import json
import os

from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server


async def main() -> None:
    brief, url = json.loads(os.environ["THYMUS_BRIEF"]), os.environ.get("THYMUS_MCP_URL")
    transport = streamable_http_client(url) if url else stdio_server()  # in a container, there is no URL
    async with transport as streams, ClientSession(streams[0], streams[1]) as session:
        await session.initialize()
        listing = (await session.call_tool("list_containers")).model_dump(by_alias=True)["structuredContent"]
        known = {finding["resource_name"]: finding["id"] for finding in brief["findings"]}
        for line in listing["output"].splitlines():
            name, state = line.split(": ")
            if "unhealthy" not in state or "outside the scope" in state:
                continue
            call, evidence = session.call_tool, [{"call": listing["call"], "quote": line}]
            advice = {"recommendation": "Inspect its logs, then restart it.", "evidence": evidence}
            if brief["job"] == "watch" and name in known:
                judgement = {"status": "present", "reason": line, "evidence": evidence}
                await call("assess_finding", {"finding_id": known[name], **judgement})
            elif brief["job"] == "watch":
                kind = {"category": "reliability", "severity": "warning", "title": "Unhealthy", "description": line}
                await call("report_finding", {"resource_name": name, **kind, **advice})
            elif name in known:
                blame = {"root_cause": [name], "cause": "hang", "affected": [name]}
                await call("submit_diagnosis", {"summary": line, **blame, **advice})
                if brief["may_propose"]:
                    await call("propose_action", {"resource_name": name, "capability": "restart", "reason": line})
        os._exit(0)  # stdio_server would wait for its input to close


asyncio.run(main())
