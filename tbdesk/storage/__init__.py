"""Files: listing them, reading ranges of them, and replacing them safely."""
