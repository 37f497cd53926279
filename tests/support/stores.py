"""Object stores on loopback, each behind a proxy. `publish` makes one hold what its `folder` does."""

import json
import os
import re
import subprocess
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener
from xml.sax.saxutils import escape

from tests.support.network import Proxy, free_port, wait_for_port
from tests.support.places import ROOT

NO_CLOUD = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "STORAGE_EMULATOR_HOST": "http://127.0.0.1:9",
    "NO_GCE_CHECK": "true",
    "NO_PROXY": ",".join(filter(None, ["127.0.0.1", os.environ.get("NO_PROXY")])),
}
SECRET = "a-secret/of+the-tests"
SERVERS = ROOT / "build" / "servers" / "bin"


class Store:
    is_store = True

    def __init__(self, home, scheme):
        self.folder, self.port, self.url = home / "bucket" / "logs", free_port(), f"{scheme}://bucket/logs"
        self.folder.mkdir(parents=True)
        self.start()
        self.proxy = Proxy(self.port)
        endpoint = f"http://127.0.0.1:{self.proxy.port}"
        self.environment = NO_CLOUD | {"AWS_ENDPOINT_URL": endpoint, "STORAGE_EMULATOR_HOST": endpoint}
        self.environment |= {"AWS_ACCESS_KEY_ID": "the-tester", "AWS_SECRET_ACCESS_KEY": SECRET}

    def objects(self):
        files = (path for path in self.folder.parent.rglob("*") if path.is_file())
        return {path.relative_to(self.folder.parent).as_posix(): path for path in files}

    def close(self):
        self.kill()
        self.proxy.close()


class MockStore(Store):
    """Just enough of both protocols, for where no real server is installed."""

    def start(self):
        self.refusals = {}
        """By part of a request, a status and a code."""
        self.failures = {}
        """By part of a request, a list of answers, each a status and a body. Each is given once, in order."""
        self.stalls = set()
        """Parts of requests. The next such request gets only the first byte of its answer."""
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler, bind_and_activate=False)
        self._server.store, self._server.request_queue_size = self, 128
        self._server.handle_error = lambda *_: None
        self._server.server_bind()
        self._server.server_activate()
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def publish(self):
        pass

    def kill(self):
        self._server.shutdown()
        self._server.server_close()
        self.proxy.cut()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        url, store = urlsplit(self.path), self.server.store
        query, is_gcs = dict(parse_qsl(url.query)), "/storage/v1/" in url.path
        key = unquote(re.sub(r"^(.*/b/bucket/o|/bucket)/?", "", url.path))
        for part, answers in store.failures.items():
            if answers and part in unquote(self.path):
                status, body = answers.pop(0)
                return self._send(status, body.encode())
        for part, (status, code) in store.refusals.items():
            if part in unquote(self.path):
                return self._refuse(status, code, is_gcs)
        if not key:
            return self._send(200, self._listing(query, is_gcs).encode())
        if not (path := store.folder.parent / key).is_file():
            return self._refuse(404, "NoSuchKey", is_gcs)
        start, last = map(int, re.findall("[0-9]+", self.headers["Range"]))
        if not (data := path.read_bytes()[start : last + 1]):
            return self._refuse(416, "InvalidRange", is_gcs)
        if stalled := {part for part in store.stalls if part in key}:
            store.stalls -= stalled
            return self._send(206, data[:1], len(data))
        return self._send(206, data)

    def do_POST(self):
        """A request for an access token. It gets the next answer that `failures` has for its path."""
        self.rfile.read(int(self.headers["Content-Length"]))
        status, body = self.server.store.failures[self.path].pop(0)
        self._send(status, body.encode())

    def _listing(self, query, is_gcs):
        prefix, after = query.get("prefix", ""), query.get("pageToken" if is_gcs else "continuation-token", "")
        objects = self.server.store.objects()
        keys = sorted(key for key in objects if key.startswith(prefix) and key > after)
        keys = [key for key in keys if "delimiter" not in query or "/" not in key[len(prefix) :]]
        page = keys[: min(1000, int(query["maxResults" if is_gcs else "max-keys"]))]
        token, items = page[-1] if len(page) < len(keys) else "", []
        for key in page:
            status = objects[key].stat()
            updated = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(status.st_mtime))
            version = str(zlib.crc32(b"%d" % status.st_mtime_ns))
            items.append({"name": key, "size": str(status.st_size), "updated": updated, "generation": version})
        if is_gcs:
            return json.dumps({"items": items} | ({"nextPageToken": token} if token else {}))
        row = "<Contents><Key>{}</Key><Size>{}</Size><LastModified>{}</LastModified><ETag>{}</ETag></Contents>"
        rows = "".join(row.format(*map(escape, item.values())) for item in items)
        return f"<ListBucketResult>{rows}<NextContinuationToken>{token}</NextContinuationToken></ListBucketResult>"

    def _refuse(self, status, code, is_gcs):
        body = f"<Error><Code>{code}</Code><Message>No, {SECRET}</Message></Error>"
        self._send(status, (json.dumps({"error": {"code": status, "message": code}}) if is_gcs else body).encode())

    def _send(self, status, body, length=None):
        self.send_response(status)
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)


class RealStore(Store):
    """moto for S3, and gcp-storage-emulator for GCS. Both keep their objects in memory."""

    def start(self):
        self._published, self._is_s3 = {}, self.url.startswith("s3")
        moto = ["moto_server", "-H", "127.0.0.1", "-p", str(self.port)]
        emulator = ["gcp-storage-emulator", "start", "--host=127.0.0.1", f"--port={self.port}", "--in-memory"]
        program, *arguments = moto if self._is_s3 else [*emulator, "--default-bucket=bucket"]
        self._process = subprocess.Popen(
            [SERVERS / program, *arguments],
            cwd=self.folder.parents[1],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
        )
        wait_for_port(self.port, self._process)
        if self._is_s3:
            self._send("PUT", "/bucket", b"")
        self.publish()

    def publish(self):
        def upload(key):
            if self._is_s3:
                return self._send("PUT", f"/bucket/{quote(key)}", objects[key].read_bytes())
            if not objects[key].stat().st_size:  # The emulator cannot take one.
                return None
            place = f"/upload/storage/v1/b/bucket/o?uploadType=media&name={quote(key, safe='')}"
            return self._send("POST", place, objects[key].read_bytes())

        objects, before = self.objects(), self._published
        self._published = {key: (path.stat().st_size, path.stat().st_mtime_ns) for key, path in objects.items()}
        with ThreadPoolExecutor(4 if self._is_s3 else 1) as pool:
            list(pool.map(upload, [key for key, now in self._published.items() if before.get(key) != now]))

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _send(self, method, place, data):
        headers = {"Content-Type": "application/octet-stream"}
        headers["Authorization"] = "AWS4-HMAC-SHA256 Credential=the-tester/20260101/us-east-1/s3/aws4_request"
        request = Request(f"http://127.0.0.1:{self.port}{place}", data, headers, method=method)
        build_opener(ProxyHandler({})).open(request, timeout=60).close()
