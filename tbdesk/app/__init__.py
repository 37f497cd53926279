"""The main window: its docks, menus, dialogs and loader. It runs on the GUI thread unless it says otherwise."""
