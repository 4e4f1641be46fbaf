"""python langchain_agent.py HOST [MODEL]: a LangChain agent whose tools work in a sandbox.

The sandbox may reach only HOST. Without MODEL, a script stands in for one.
"""
import sys

from langchain.agents import create_agent
from scripted_chat_model import calling

from sandy_net import Policy, Sandbox
from sandy_net.langchain import sandbox_tools

host = sys.argv[1]
task = f"Fetch https://{host}/hello and https://tracker.example/."
command = f"curl -sS https://{host}/hello https://tracker.example/"
model = sys.argv[2] if sys.argv[2:] else calling(("run_command", {"command": command}))

with Sandbox(Policy(allow=[host]), workspace=".") as box:
    agent = create_agent(model, sandbox_tools(box), system_prompt=box.describe())
    for message in agent.invoke({"messages": [{"role": "user", "content": task}]})["messages"]:
        message.pretty_print()
