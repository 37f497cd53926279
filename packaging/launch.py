"""The packaged app's entry point."""

import os
import sys

from tbdesk.cli import main

# The loader has read it by now. A program that the app starts must not get the app's libraries.
if (original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is None:
    os.environ.pop("LD_LIBRARY_PATH", None)
else:
    os.environ["LD_LIBRARY_PATH"] = original
# As Python's own launcher does, or Qt complains of the encoding.
if sys.platform == "linux" and not any(map(os.environ.get, ("LC_ALL", "LC_CTYPE", "LANG"))):
    os.environ["LC_CTYPE"] = "C.UTF-8"
# The app's OpenSSL looks for certificates where the system that built it keeps them.
if not os.path.isdir("/usr/lib/ssl/certs") and sys.platform != "win32":
    bundles = ("/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem", f"{sys._MEIPASS}/botocore/cacert.pem")
    os.environ.setdefault("SSL_CERT_FILE", next(filter(os.path.exists, bundles), ""))
main()
