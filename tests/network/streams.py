"""streams.py serve, or grpc|websocket IDLE_SECONDS: real servers behind TLS, and clients for them."""
import asyncio
import os
import queue
import ssl
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
from websockets.legacy.client import connect as websocket_connect  # the same interface in versions 10 to 15
from websockets.legacy.server import serve as websocket_serve

GRPC_PORT, WEBSOCKET_PORT = 50051, 8765
LARGE = 3 << 20  # more than one flow-control window


def chat(messages, context):
    for message in messages:
        yield message
    context.set_trailing_metadata([("farewell", dict(context.invocation_metadata()).get("authorization", "bye"))])
    context.set_code(grpc.StatusCode.ALREADY_EXISTS)
    context.set_details("said it all")


async def echo(socket):
    await socket.send(socket.request_headers.get("Authorization", "welcome"))
    async for message in socket:
        await socket.send(message)


async def serve():
    server = grpc.server(ThreadPoolExecutor(4))
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(
        "test.Echo", {"Chat": grpc.stream_stream_rpc_method_handler(chat)})])
    with open("site.key", "rb") as key, open("site.pem", "rb") as certificate:
        server.add_secure_port(f"[::]:{GRPC_PORT}", grpc.ssl_server_credentials([(key.read(), certificate.read())]))
    server.start()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("site.pem", "site.key")
    async with websocket_serve(echo, "", WEBSOCKET_PORT, ssl=context, max_size=None):
        await asyncio.Future()


def conversation(idle):
    """Each message is sent only after the answer to the one before."""
    yield b"ends like a token ghp_"
    time.sleep(idle)
    yield os.urandom(LARGE)
    yield b"last"


def credentials():
    return [("authorization", os.environ["TOKEN"])] if "TOKEN" in os.environ else []


def call_grpc(idle):
    outgoing = queue.Queue()
    with grpc.secure_channel(f"web.test:{GRPC_PORT}", grpc.ssl_channel_credentials()) as channel:
        answers = channel.stream_stream("/test.Echo/Chat")(iter(outgoing.get, None), metadata=credentials())
        for message in conversation(idle):
            outgoing.put(message)
            assert next(answers) == message
        outgoing.put(None)
        print(answers.code().name, answers.details(), dict(answers.trailing_metadata())["farewell"])


async def call_websocket(idle):
    async with websocket_connect(f"wss://web.test:{WEBSOCKET_PORT}/chat", max_size=None,
                                 extra_headers=credentials()) as socket:
        print(await socket.recv())
        for message in conversation(idle):
            await socket.send(message)
            assert await socket.recv() == message


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        asyncio.run(serve())
    elif sys.argv[1] == "grpc":
        call_grpc(float(sys.argv[2]))
    else:
        asyncio.run(call_websocket(float(sys.argv[2])))
