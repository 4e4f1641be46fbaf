"""The internet's name server. It notes every question, so tests can prove that none came."""
import socket
import struct
import threading

from world import NAME_SERVER, ORIGIN

A, AAAA = 1, 28


class NameServer:
    """Names lead to ORIGIN unless `addresses` says otherwise; dead* hang, and nx* don't exist."""

    def __init__(self, world):
        self.asked = []
        self.addresses = {}  # name -> list, or a function of the record type that returns one
        with world.internet():
            self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind((NAME_SERVER, 53))
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            query, client = self.socket.recvfrom(512)
            labels, at = [], 12
            while query[at]:
                labels.append(query[at + 1:at + 1 + query[at]].decode("latin-1"))
                at += 1 + query[at]
            name = ".".join(labels).lower()
            self.asked.append(name)
            if not name.startswith("dead"):
                self.socket.sendto(self.answer(query[:at + 5], name), client)

    def answer(self, question, name):
        kind = int.from_bytes(question[-4:-2], "big")
        exists = name.endswith(".test") and not name.startswith("nx")
        addresses = self.addresses.get(name, [ORIGIN]) if exists else []
        records = []
        for address in addresses(kind) if callable(addresses) else addresses:
            if kind == (AAAA if ":" in address else A):
                data = socket.inet_pton(socket.AF_INET if kind == A else socket.AF_INET6, address)
                records.append(struct.pack("!HHHIH", 0xC00C, kind, 1, 0, len(data)) + data)
        header = struct.pack("!5H", 0x8180 if exists else 0x8183, 1, len(records), 0, 0)
        return question[:2] + header + question[12:] + b"".join(records)
