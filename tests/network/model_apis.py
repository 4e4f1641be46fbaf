"""Mocks of the model APIs of Anthropic, OpenAI and Google, under their real names.

They are reached as through a parent proxy, which answers every CONNECT itself. The model is told
what to do by the prompt: for "RUN<command>END" it calls the shell tool, and then it says "finished".
"""
import http.server
import json
import re
import ssl
import threading

from web import issue
from world import OTHER

NAMES = ["*.anthropic.com", "claude.ai", "*.claude.ai", "*.claude.com", "*.openai.com", "chatgpt.com", "*.chatgpt.com",
         "*.googleapis.com", "opencode.ai", "*.opencode.ai", "models.dev"]
USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


def next_command(messages):
    """The last command of the conversation, unless it has had its result."""
    text = json.dumps(messages)
    asked = list(re.finditer(r"RUN<(.*?)>END", text))
    if asked and not re.search('"(tool_result|function_call_output|functionResponse)"', text[asked[-1].end():]):
        return json.loads(f'"{asked[-1][1]}"')


def anthropic(body, call):
    tool = next((tool["name"] for tool in body.get("tools", []) if tool["name"].lower() == "bash"), None)
    command = tool and next_command(body["messages"])
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "finished"}
    if command:
        block = {"type": "tool_use", "id": f"toolu_{call}", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command, "description": "a step"})}
    message = {"id": f"msg_{call}", "type": "message", "role": "assistant", "model": body["model"], "content": [], "usage": USAGE}
    return [{"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if command else "end_turn"}, "usage": USAGE},
            {"type": "message_stop"}]


def openai(body, call):
    item = {"type": "message", "role": "assistant", "id": f"msg_{call}", "content": [{"type": "output_text", "text": "finished"}]}
    if command := next_command(body["input"]):
        item = {"type": "function_call", "call_id": f"call_{call}", "name": "exec_command", "arguments": json.dumps({"cmd": command})}
    return [{"type": "response.created", "response": {"id": f"resp_{call}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{call}", "usage": USAGE}}]


def google(body, _call):
    command = body.get("tools") and next_command(body["contents"])
    part = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}} if command else {"text": "finished"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def server_sent(event):
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


MODELS = {"/v1/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as secured:
            Handler(secured, self.client_address, self.server)
        self.close_connection = True

    def reply(self, status, text="{}", kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else text.encode())

    def read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def answer(self):
        apis, path, body = self.server, self.path.partition("?")[0], self.read_body()
        address = self.headers["Host"] + path
        apis.seen.append(address)
        model = next((model for ending, model in MODELS.items() if path.endswith(ending)), None)
        if address in apis.answers:
            self.reply(200, json.dumps(apis.answers[address]))
        elif model and self.command == "POST":
            apis.prompts.append(f"{self.headers}{body.decode()}")
            events = model(json.loads(body), len(apis.seen))
            self.reply(200, "".join(map(server_sent, events)), "text/event-stream")
        else:
            self.reply(426 if model else 404)  # Codex tries a WebSocket first

    do_GET = do_HEAD = do_POST = answer


class ModelApis(http.server.ThreadingHTTPServer):
    def __init__(self, world):
        folder = world.folder("model-apis")
        issue(folder, "ca", "-addext", "keyUsage=keyCertSign")
        issue(folder, "site", "-addext", "basicConstraints=CA:FALSE", "-addext",
              "subjectAltName=" + ",".join(f"DNS:{name}" for name in NAMES), signer="ca")
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(folder / "site.pem", folder / "site.key")
        self.seen = []  # "host/path" of every request
        self.prompts = []  # the headers and body of each request to a model
        self.answers = {}  # "host/path" -> JSON
        with world.internet():
            super().__init__((OTHER, 0), Handler)
        self.environment = {"HTTPS_PROXY": f"http://{OTHER}:{self.server_address[1]}",
                            "SSL_CERT_FILE": str(folder / "ca.pem"), "NODE_EXTRA_CA_CERTS": str(folder / "ca.pem")}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_bind(self):
        self.socket.bind(self.server_address)  # without the base class's look-up of its name
        self.server_address = self.socket.getsockname()

    def handle_error(self, *_):
        """Agents drop their connections when they end."""
