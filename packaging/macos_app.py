"""What macOS needs to know about tbdesk.app, and its signing and disk image."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

APP_ID = "org.tbdesk.tbdesk"
WORKSPACE_TYPE = "org.tbdesk.workspace"
IDENTITY = os.environ.get("TBDESK_CODESIGN_IDENTITY") or None
"""The name of a Developer ID certificate. Without one, PyInstaller signs ad hoc, which Apple's processors require."""
NOTARY_PROFILE = os.environ.get("TBDESK_NOTARY_PROFILE")
ENTITLEMENTS = str(Path(__file__).with_name("entitlements.plist"))


def oldest_system(wheel_texts):
    """Returns the oldest macOS on which all wheels run, given the text of each one's WHEEL file."""
    versions = [[(int(a), int(b)) for a, b in re.findall(r"macosx_(\d+)_(\d+)", text or "")] for text in wheel_texts]
    return "{}.{}".format(*max(min(found) for found in versions if found))


def info_plist(version, oldest):
    workspace_type = {
        "UTTypeIdentifier": WORKSPACE_TYPE,
        "UTTypeDescription": "tbdesk workspace",
        "UTTypeConformsTo": ["public.json"],
        "UTTypeTagSpecification": {"public.filename-extension": ["tbdesk"]},
    }
    workspaces = {
        "CFBundleTypeName": "tbdesk workspace",
        "CFBundleTypeRole": "Editor",
        "LSHandlerRank": "Owner",
        "LSItemContentTypes": [WORKSPACE_TYPE],
    }
    # An event file's name ends in a host name or a number, so any file must be accepted.
    logs = {
        "CFBundleTypeName": "Logs",
        "CFBundleTypeRole": "Viewer",
        "LSHandlerRank": "Alternate",
        "LSItemContentTypes": ["public.folder", "public.data"],
    }
    return {
        "CFBundleVersion": version,
        "CFBundleDocumentTypes": [workspaces, logs],
        "UTExportedTypeDeclarations": [workspace_type],
        "LSApplicationCategoryType": "public.app-category.developer-tools",
        "LSMinimumSystemVersion": oldest,
        "NSPrincipalClass": "NSApplication",
        "NSRequiresAquaSystemAppearance": False,
        "NSLocalNetworkUsageDescription": "tbdesk reads logs from the machines whose locations you open.",
    }


def build(dist, work, version):
    app, folder = dist / "tbdesk.app", work / "dmg"
    _run("codesign", "--verify", "--deep", "--strict", app)  # PyInstaller only warns if it cannot sign the bundle.
    shutil.rmtree(folder, ignore_errors=True)
    _run("ditto", app, folder / "tbdesk.app")  # ditto preserves the signature.
    (folder / "Applications").symlink_to("/Applications")
    path = dist / f"tbdesk-{version}-macos-{platform.machine()}.dmg"
    _run("hdiutil", "create", "-ov", "-volname", "tbdesk", "-format", "ULMO", "-srcfolder", folder, path)
    if IDENTITY:
        _run("codesign", "--sign", IDENTITY, "--timestamp", path)
    if NOTARY_PROFILE:
        _run("xcrun", "notarytool", "submit", path, "--keychain-profile", NOTARY_PROFILE, "--wait")
        _run("xcrun", "stapler", "staple", path)  # This fails if Apple has refused the image.
    yield path


def _run(*command):
    subprocess.run(command, check=True)
