"""python pydantic_agent.py HOST [MODEL]: a PydanticAI agent with a sandbox as its toolset.

The sandbox may reach only HOST. Without MODEL, a script stands in for one.
"""
import sys

from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from sandy_net import Policy, Sandbox
from sandy_net.pydantic_ai import sandbox_toolset

host = sys.argv[1]
task = f"Fetch https://{host}/hello and https://tracker.example/."
command = f"curl -sS https://{host}/hello https://tracker.example/"


def script(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    last = messages[-1].parts[-1]
    return ModelResponse([TextPart(str(last.content)) if isinstance(last, ToolReturnPart) else ToolCallPart("run_command", {"command": command})])


with Sandbox(Policy(allow=[host]), workspace=".") as box:
    agent = Agent(sys.argv[2] if sys.argv[2:] else FunctionModel(script), toolsets=[sandbox_toolset(box)])
    print(agent.run_sync(task).output)
