"""Files: listing and reading them wherever they lie, and replacing them safely."""
