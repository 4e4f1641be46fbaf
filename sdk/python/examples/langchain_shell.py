"""python langchain_shell.py HOST [MODEL]: LangChain's shell middleware, with its shell in a sandbox.

The sandbox may reach only HOST. Without MODEL, a script stands in for one.
"""
import sys

from langchain.agents import create_agent
from langchain.agents.middleware import ShellToolMiddleware
from scripted_chat_model import calling

from sandy_net import Policy
from sandy_net.langchain import SandboxExecutionPolicy

host = sys.argv[1]
task = f"Fetch https://{host}/hello and https://tracker.example/."
command = f"curl -sS https://{host}/hello https://tracker.example/"
model = sys.argv[2] if sys.argv[2:] else calling(("shell", {"command": command}))

jailed = SandboxExecutionPolicy(policy=Policy(allow=[host]))
agent = create_agent(model, middleware=[ShellToolMiddleware(".", execution_policy=jailed)])
for message in agent.invoke({"messages": [{"role": "user", "content": task}]})["messages"]:
    message.pretty_print()
