"""Shared by the line-oriented formats: following and unpacking files, and parsing cells, numbers and times."""
