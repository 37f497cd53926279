"""The main window: its docks, menus, dialogs and loader. Code here runs on the GUI thread unless noted otherwise."""
