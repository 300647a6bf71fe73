"""Go-betweens on loopback, each of which only ever reaches the control plane or server that it was made for."""

import http.client
import json
import select
import socket
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from controlplane import ApiError


class Proxy:
    passes_writes = False

    def __init__(self, plane):
        self.plane, self.requests = plane, []
        self.closed = threading.Event()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_GET(self):
                proxy.requests.append((time.monotonic(), self.path))
                with suppress(OSError, http.client.HTTPException):
                    return proxy.handle(self)
                self.close_connection = True

            do_CONNECT = do_GET
            if proxy.passes_writes:
                do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class Tunnel(Proxy):
    """A CONNECT proxy, as a kubeconfig's proxy-url names."""

    def handle(self, request):
        with socket.create_connection(("127.0.0.1", self.plane.port)) as upstream:
            request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {upstream: request.connection, request.connection: upstream}
            while not self.closed.is_set():
                for end in select.select(list(other), [], [], 0.2)[0]:
                    if not (data := end.recv(65536)):
                        raise ConnectionError
                    other[end].sendall(data)


class Saboteur(Proxy):
    """Passes plain HTTP on to the API server as its admin, unless `answer` gives a (status, body) for the path."""

    def __init__(self, plane):
        self.answer = lambda path: None
        self.hanging = False
        super().__init__(plane)

    def handle(self, request):
        if canned := self.answer(request.path):
            status, body = canned[0], b"" if canned[1] is None else json.dumps(canned[1]).encode()
            request.wfile.write(b"HTTP/1.1 %d X\r\nRetry-After: %d\r\n" % (status, 2 if status == 429 else 0))
            request.wfile.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            return
        with closing(self.plane.client.stream(request.path)) as reply:
            self._send(request, b"HTTP/1.1 %d X\r\nTransfer-Encoding: chunked\r\n\r\n" % reply.status)
            while data := reply.read1(65536):
                self._send(request, b"%x\r\n%s\r\n" % (len(data), data))
            self._send(request, b"0\r\n\r\n")

    def _send(self, request, data):
        """A connection that has once hung stays open and silent for good."""
        if self.hanging:
            self.closed.wait()
        request.wfile.write(data)


class Concealer(Proxy):
    """Passes plain HTTP on to the API server as its admin, but for the watch events of the pods named in `hidden`."""

    passes_writes = True

    def __init__(self, plane):
        self.hidden = set()
        super().__init__(plane)

    def handle(self, request):
        head = b"HTTP/1.1 %d X\r\nContent-Type: application/json\r\n"
        if "watch=true" not in request.path:
            sent = request.rfile.read(int(request.headers.get("Content-Length", 0)))
            kind = request.headers.get("Content-Type", "application/json")
            try:
                status, body = 200, self.plane.client.raw(request.command, request.path, sent or None, kind)
            except ApiError as error:
                status, body = error.status, str(error).split(": ", 1)[1].encode()
            request.wfile.write(head % status + b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            return
        with closing(self.plane.client.stream(request.path)) as reply:
            request.wfile.write(head % reply.status + b"Transfer-Encoding: chunked\r\n\r\n")
            for line in reply:
                item = json.loads(line).get("object", {})
                if item.get("kind") != "Pod" or item["metadata"].get("name") not in self.hidden:
                    request.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
            request.wfile.write(b"0\r\n\r\n")


class Delayer(Proxy):
    """Stands before a reckon, and holds back or refuses the requests that have some text in their path."""

    def __init__(self, server):
        self.refused, self._held, self._released = None, None, threading.Event()
        super().__init__(server)

    @contextmanager
    def holding(self, text):
        self._released.clear()
        self._held = text
        try:
            yield
        finally:
            self._released.set()

    def handle(self, request):
        if self._held and self._held in request.path:
            self._released.wait()
        if self.refused and self.refused in request.path:
            return request.send_error(503)
        with self.plane.connect() as connection:
            connection.request("GET", request.path)
            reply = connection.getresponse()
            body = reply.read()
        request.send_response(reply.status)
        request.send_header("Content-Type", reply.headers["Content-Type"])
        request.send_header("Content-Length", len(body))
        request.end_headers()
        request.wfile.write(body)
