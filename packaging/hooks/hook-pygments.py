"""Replaces PyInstaller's hook, which bundles all of Pygments' hundreds of languages."""

hiddenimports = ["pygments.lexers.python"]
