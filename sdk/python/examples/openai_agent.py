"""python openai_agent.py HOST [MODEL]: an agent of the OpenAI Agents SDK, with its shell tool in a sandbox.

The sandbox may reach only HOST. Without MODEL, a script stands in for one.
"""
import sys

from agents import Agent, RunConfig, Runner, ShellTool, ToolCallOutputItem
from agents.testing import ScriptedModel, assistant_message
from openai.types.responses import ResponseFunctionShellToolCall

from sandy_net import Policy, Sandbox
from sandy_net.openai_agents import SandboxExecutor

host = sys.argv[1]
task = f"Fetch https://{host}/hello and https://tracker.example/."
command = f"curl -sS https://{host}/hello https://tracker.example/"
call = ResponseFunctionShellToolCall.model_validate(
    {"type": "shell_call", "id": "1", "call_id": "1", "status": "completed", "action": {"commands": [command]}})
model = sys.argv[2] if sys.argv[2:] else ScriptedModel([[call], [assistant_message("Done.")]])

with Sandbox(Policy(allow=[host]), workspace=".") as box:
    agent = Agent("fetcher", instructions=box.describe(), model=model, tools=[ShellTool(executor=SandboxExecutor(box))])
    result = Runner.run_sync(agent, task, run_config=RunConfig(tracing_disabled=True))
    print(*(item.output for item in result.new_items if isinstance(item, ToolCallOutputItem)), result.final_output, sep="\n")
