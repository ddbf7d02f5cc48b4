"""Start `laurus-dsl mcp` on the airports demo, and call it as a model's client does."""

import asyncio
import os

from mcp import Client, StdioServerParameters

SERVER = StdioServerParameters(
    command="laurus-dsl", args=["mcp", "--demo", "--read-only"], env=dict(os.environ)
)


async def main() -> None:
    async with Client(SERVER) as client:
        # A mistake comes back with its cause and, here, the query that was meant.
        refused = await client.call_tool("search", {"query": "contry:JP AND elevation:>500"})
        print(refused.content[0].text, end="\n\n")

        reply = await client.call_tool(
            "search",
            {
                "query": "country:$country AND position:geo3d_nearest(doc($airport), 3)",
                "params": {"country": "JP", "airport": "RJTT"},
                "fields": ["name"],
            },
        )
        for hit in reply.structured_content["results"]:
            print(f"{hit['distance'] / 1000:5.1f} km  {hit['id']}  {hit['document']['name']}")


asyncio.run(main())
