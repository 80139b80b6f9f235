"""Stand-ins for instruments, written from their documented behaviour."""
