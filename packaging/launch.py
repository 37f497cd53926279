"""The packaged app's entry point."""

import os
import sys

from tbdesk.cli import main

# The dynamic loader has already read LD_LIBRARY_PATH. Programs that the app starts must not get the app's libraries.
original = os.environ.pop("LD_LIBRARY_PATH_ORIG", None)
if original is None:
    os.environ.pop("LD_LIBRARY_PATH", None)
else:
    os.environ["LD_LIBRARY_PATH"] = original
# Set a UTF-8 locale, as Python's launcher does. Otherwise Qt warns about the encoding.
if sys.platform == "linux" and not any(map(os.environ.get, ("LC_ALL", "LC_CTYPE", "LANG"))):
    os.environ["LC_CTYPE"] = "C.UTF-8"
# The app's OpenSSL looks for certificates where the build system kept them, which may not exist here.
if sys.platform != "win32":
    bundles = (
        "/etc/ssl/certs/ca-certificates.crt",  # Debian and Ubuntu
        "/etc/pki/tls/certs/ca-bundle.crt",  # RHEL
        "/etc/ssl/ca-bundle.pem",  # SUSE
        "/etc/ssl/cert.pem",  # macOS
        f"{sys._MEIPASS}/botocore/cacert.pem",
    )
    os.environ.setdefault("SSL_CERT_FILE", next(filter(os.path.exists, bundles), ""))
# The same holds for the keyboard layouts, the dead keys and the pointer's shapes.
if sys.platform == "linux":
    os.environ.setdefault("XKB_CONFIG_ROOT", "/usr/share/X11/xkb")
    os.environ.setdefault("XLOCALEDIR", "/usr/share/X11/locale")
    os.environ.setdefault("XCURSOR_PATH", "~/.local/share/icons:~/.icons:/usr/share/icons:/usr/share/pixmaps")
# Explorer starts the app in the folder that it opens, and Windows lets nobody rename or delete a program's folder.
if sys.platform == "win32" and sys.argv[1:2] == ["--reuse-window"] and all(map(os.path.isabs, sys.argv[2:])):
    os.chdir(os.path.expanduser("~"))
main()
