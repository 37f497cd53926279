"""In place of PyInstaller's, which takes all of Pygments' hundreds of languages."""

hiddenimports = ["pygments.lexers.python"]
