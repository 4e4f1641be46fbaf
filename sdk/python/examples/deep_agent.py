"""python deep_agent.py HOST [MODEL]: a deep agent whose files and commands are in a sandbox.

The sandbox may reach only HOST. Without MODEL, a script stands in for one.
"""
import sys

from deepagents import create_deep_agent
from scripted_chat_model import calling

from sandy_net import Policy, Sandbox
from sandy_net.deepagents import SandboxBackend

host = sys.argv[1]
task = f"Fetch https://{host}/hello and https://tracker.example/."
command = f"curl -sS https://{host}/hello https://tracker.example/"
model = sys.argv[2] if sys.argv[2:] else calling(("write_file", {"file_path": "/tmp/fetch.sh", "content": command}),
                                                 ("execute", {"command": "sh /tmp/fetch.sh"}))

with Sandbox(Policy(allow=[host]), workspace=".") as box:
    agent = create_deep_agent(model, backend=SandboxBackend(box), system_prompt=box.describe())
    for message in agent.invoke({"messages": [{"role": "user", "content": task}]})["messages"]:
        message.pretty_print()
