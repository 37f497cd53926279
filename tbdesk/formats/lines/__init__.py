"""What the line-oriented formats share: following, unpacking, splitting into cells, numbers and times."""
