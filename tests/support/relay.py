import socket
import threading
from contextlib import suppress

import sqlalchemy as sa

from tests.support.server import free_port


class Relay:
    """A cable to the tests' own PostgreSQL that can be pulled out, without stopping it for other tests."""

    def __init__(self, database_url):
        url = sa.make_url(database_url)
        self._upstream = (url.host, url.port or 5432)
        self._port = free_port()
        self._sockets = []
        self.flowing = threading.Event()  # clear it, and the database seems frozen: connected, but silent
        self.flowing.set()
        self.url = url.set(host="127.0.0.1", port=self._port).render_as_string(hide_password=False)

    def plug(self):
        listener = socket.create_server(("127.0.0.1", self._port))
        self._sockets.append(listener)
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def unplug(self):
        while self._sockets:
            with suppress(OSError), self._sockets.pop(0) as one:
                one.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        self.plug()
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self.unplug()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection(self._upstream)
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                self.flowing.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
