"""Tables in which each row is a job."""
