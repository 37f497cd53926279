# What `make portable-app` builds the app with. These packages need no newer glibc than RHEL 8 has.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - gcc_linux-64
  - sysroot_linux-64=2.28
  # Qt needs these, and a desktop may lack them.
  - libxkbcommon
  - xcb-util-cursor
  - xcb-util-image
  - xcb-util-keysyms
  - xcb-util-renderutil
  - xcb-util-wm
  # The app takes these from the desktop. They are here for portable_test.py, as the system's copies need a newer glibc.
  - dbus
  - fontconfig
  - libegl
  - libgl
  - libglib
  - wayland
