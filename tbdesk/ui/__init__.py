"""The window. Nothing else imports Qt. All of it runs on the GUI thread unless it says otherwise."""
