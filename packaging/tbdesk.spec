# PyInstaller's recipe. build.py runs it, in an environment that has tbdesk installed and little else.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

import tbdesk
from tbdesk.app.licences import distributions, python_licence

sys.path.insert(0, SPECPATH)
import contents
import macos_app

HERE, ICONS = Path(SPECPATH), Path(workpath).parent / "icons"
ICON = {"win32": str(ICONS / "tbdesk.ico"), "darwin": str(ICONS / "tbdesk.icns")}.get(sys.platform)

found = Analysis(
    [str(HERE / "launch.py")],
    hiddenimports=[*collect_submodules("tbdesk"), "tbdesk.kernel._native"],
    datas=collect_data_files("tbdesk", includes=["resources/*/*"]) + [one for owner in distributions() for one in copy_metadata(owner.name)],
    excludes=contents.UNUSED_MODULES,
    hookspath=[str(HERE / "hooks")],
)
binaries, datas = ([entry for entry in entries if contents.is_used(entry[0])] for entries in (found.binaries, found.datas))
# The first has the builder's path, and the second lists all of Qt.
datas = [entry for entry in datas if not entry[0].endswith("direct_url.json") and "sboms" not in entry[0]]
licences = {"Python": python_licence()}
if sys.platform == "linux":

    def is_own(path):
        return "site-packages" in path or "libpython" in path

    binaries = contents.needed_libraries(binaries, is_own)
    licences |= contents.library_licences(path for _, path, kind in binaries if kind == "BINARY" and not is_own(path))
datas += [(f"tbdesk/resources/licenses/{name}.txt", str(path), "DATA") for name, path in licences.items() if path]
if sys.platform == "linux":
    datas.append(("tbdesk/resources/licenses/ICU.txt", str(HERE / "licenses" / "ICU.txt"), "DATA"))

archive = PYZ(found.pure)


def program(name, console):
    options = [("X utf8", None, "OPTION")]
    # Other systems ignore these two. Qt takes the Finder's events itself, so argv_emulation must stay off.
    signing = {"codesign_identity": macos_app.IDENTITY, "entitlements_file": macos_app.ENTITLEMENTS}
    return EXE(archive, found.scripts, options, exclude_binaries=True, name=name, console=console, icon=ICON, upx=False, **signing)


# A windowed program has no standard streams on Windows, so the commands get a twin.
programs = [program("tbdesk", sys.platform == "linux"), *([program("tbdesk-console", True)] if sys.platform == "win32" else [])]
folder = COLLECT(*programs, binaries, datas, name="tbdesk", upx=False)
if sys.platform == "darwin":
    oldest = macos_app.oldest_system(owner.read_text("WHEEL") for owner in distributions())
    facts = macos_app.info_plist(tbdesk.__version__, oldest)
    BUNDLE(folder, name="tbdesk.app", icon=ICON, bundle_identifier=macos_app.APP_ID, version=tbdesk.__version__, info_plist=facts)
