"""A TLS proxy on 127.0.0.1 in front of the test cluster, which can also misbehave."""

import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme
import urllib3

from support.servers import require_cluster


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        proxy = self.server
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.logins.append(self.headers.get("Authorization"))
        status, data, *headers = proxy.intercept(self) or self.forward(self.body)
        with suppress(OSError):
            self.send_response(status)
            for header in (*headers, ("Content-Length", len(data))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def forward(self, body):
        url = require_cluster().removeprefix("opensearch+") + self.path
        headers = {"Content-Type": "application/json"}
        reply = urllib3.request(self.command, url, body=body, headers=headers, retries=False)
        return reply.status, reply.data

    def log_message(self, *arguments):
        pass


@contextmanager
def tls_proxy(ca_file):
    """Set its `intercept` to a function of the request that gives a status and a body, or None."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as proxy:
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        proxy.handle_error = lambda *connection: None  # Clients hang up on it by design.
        proxy.logins, proxy.intercept = [], lambda request: None
        proxy.address = f"opensearch+https://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
