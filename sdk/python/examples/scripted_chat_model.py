"""Stands in for a chat model, so that the LangChain and deepagents examples run without an account."""
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage


class ScriptedChatModel(FakeMessagesListChatModel):
    def bind_tools(self, *_: Any, **__: Any) -> "ScriptedChatModel":
        return self


def calling(*calls: tuple[str, dict[str, Any]]) -> BaseChatModel:
    """A model that makes these tool calls, one a turn, and then stops."""
    turns = [AIMessage("", tool_calls=[{"id": str(number), "name": name, "args": arguments}]) for number, (name, arguments) in enumerate(calls)]
    return ScriptedChatModel(responses=[*turns, AIMessage("Done.")])
