"""An HTTPS proxy that leads to the stand-ins, under names that only it knows."""

import asyncio
import ssl
import subprocess
from contextlib import asynccontextmanager, closing, suppress
from urllib.parse import urlsplit


@asynccontextmanager
async def https_proxy(folder, routes):
    """`routes` maps host names to stand-ins' URLs. Yields the settings that a client needs."""
    certificate, key = _certify(folder, routes)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    async def tunnel(reader, writer):
        with closing(writer), suppress(OSError, asyncio.IncompleteReadError):
            _, address, _ = (await reader.readuntil(b"\r\n\r\n")).decode().split(" ", 2)
            target = urlsplit(routes[address.partition(":")[0]])
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await writer.start_tls(tls)
            far_reader, far_writer = await asyncio.open_connection(target.hostname, target.port)
            await asyncio.gather(_pump(reader, far_writer), _pump(far_reader, writer))

    with closing(await asyncio.start_server(tunnel, "127.0.0.1", 0)) as server:
        port = server.sockets[0].getsockname()[1]
        yield {"HTTPS_PROXY": f"http://127.0.0.1:{port}", "SSL_CERT_FILE": str(certificate)}


async def _pump(reader, writer):
    with closing(writer):
        while chunk := await reader.read(2**16):
            writer.write(chunk)


def _certify(folder, hosts):
    certificate, key = folder / "proxy.crt", folder / "proxy.key"
    names = ",".join(f"DNS:{host}" for host in hosts)
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=proxy"]
    command += ["-addext", f"subjectAltName={names}", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key
