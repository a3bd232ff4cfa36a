"""One way to run many independent tasks: in process, on cores or on a cluster."""
