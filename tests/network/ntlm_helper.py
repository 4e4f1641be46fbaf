"""A helper for squid that checks NTLMv2 logins (MS-NLMP, section 3.3.2): ntlm_helper.py DOMAIN USER NT-HASH."""
import base64
import hmac
import os
import struct
import sys

FLAGS = 0xa0898205  # Unicode, NTLM, extended security, a target and its information


def challenge_message(domain, nonce):
    name = domain.encode("utf-16-le")
    information = b"".join(struct.pack("<HH", kind, len(name)) + name for kind in (2, 1)) + bytes(4)
    return struct.pack("<8sIHHII8s8xHHI", b"NTLMSSP", 2, len(name), len(name), 48, FLAGS, nonce,
                       len(information), len(information), 48 + len(name)) + name + information


def is_valid(message, domain, user, nt_hash, nonce):
    length, _, offset = struct.unpack_from("<HHI", message, 20)
    response = message[offset:offset + length]
    key = hmac.digest(bytes.fromhex(nt_hash), (user.upper() + domain).encode("utf-16-le"), "md5")
    return response[:16] == hmac.digest(key, nonce + response[16:], "md5")


def main(domain, user, nt_hash):
    for line in sys.stdin:
        kind, token = line.split()[:2]
        if kind == "YR":
            nonce = os.urandom(8)
            answer = f"TT {base64.b64encode(challenge_message(domain, nonce)).decode()}"
        elif is_valid(base64.b64decode(token), domain, user, nt_hash, nonce):
            answer = f"OK token=AA== user={user}"
        else:
            answer = "ERR token=AA== message=wrong"
        print(answer, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
